#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "federated/stages/markers.h"
#include "mpc/graph/graph.h"
#include "tercet/v1/federated.pb.h"

namespace mpc::federated {

namespace v1 = tercet::v1;

inline constexpr std::int64_t most_contributors = 1'000'000'000;
/// Of all of one contribution's aggregates together, and of all that is broadcast.
inline constexpr std::int64_t most_words = std::int64_t{1} << 22;

/// The inputs and outputs through which the stages meet. A number or a name follows each prefix.
inline constexpr const char* broadcast_prefix = "broadcast/";
inline constexpr const char* presence_prefix = "present/";
inline constexpr const char* aggregate_prefix = "aggregate/";
inline constexpr const char* count_name = "contributors";

/// A round's graph, cut where it passes from the parties to the contributors and back.
struct Stages {
  std::string name;
  std::vector<DataInput> inputs{};
  std::vector<Aggregate> aggregates{};
  /// Gives every state its first value.
  Program initialize;
  /// From states to an output for each broadcast value.
  Program prepare;
  /// From data and those values to an output for each aggregate.
  Program work;
  /// From states, an input for each aggregate and the count, to updates and outputs.
  Program update;
  std::int64_t min_contributors = 0;
  std::int64_t max_contributors = 0;
  /// What a round spends, or 0 without noise; and the delta at which to show that.
  double rho = 0;
  double delta = 0;

  /// The words of one contribution.
  std::int64_t width() const;
  /// Of each party's noise for one aggregate, or 0.
  std::int64_t noise_scale(std::size_t aggregate) const;
  /// Where that aggregate's total lies, in words, and as the input of `update`.
  Bounds total_words(std::size_t aggregate) const;
  Type total_type(std::size_t aggregate) const;
  /// Throws InputError or LimitError for a name, a count or a size that cannot be.
  void require_sound() const;
};

Type count_type(std::int64_t most);
/// An input of any type, which belongs to party 0 if it is secret.
Tensor stand_in(const std::string& name, const Type& type);
/// What the work takes a broadcast value for. Rounding may have taken it past its bounds.
Type broadcast_type(Type type);

/// A program whose states all have names, as a graph within a daemon's limits.
Graph graph_of(const Program& program);

v1::DataInput encode_input(const DataInput& input);
DataInput decode_input(const v1::DataInput& message);

/// The states must have names, and the programs must have been through the passes.
std::string encode_stages(const Stages& stages);
/// Trusts nothing. Throws an Error unless each stage reads and makes only what is said above.
Stages decode_stages(const std::string& bytes);

}  // namespace mpc::federated
