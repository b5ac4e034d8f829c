#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "federated/stages/stages.h"

namespace mpc::federated {

/// The stages, joined by programs that check uploads and keep totals.
struct Forms {
  /// How many uploads `accumulate` takes. Rows of zeros fill a short batch.
  std::int64_t batch;
  /// For each party, its input of that many rows of words, and of one partial total.
  std::vector<Tensor> uploads;
  std::vector<Tensor> partials;
  Tensor count;
  MapReduceForm map_reduce;
  DistributeAggregateForm distribute_aggregate;
};

/// The output of `accumulate`: a bit for each upload.
inline constexpr const char* validity_name = "valid";

Forms forms_of(const Stages& stages);

/// The graphs that the parties run in a round of stages whose states have names. Throws InputError,
/// naming the op, if one would open a verdict: contributors could probe with it, or make it fail.
std::vector<Graph> proven_graphs(const Stages& stages);

}  // namespace mpc::federated
