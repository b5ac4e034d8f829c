#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "federated/contributor/row_source.h"
#include "federated/stages/stages.h"
#include "mpc/core/random_stream.h"
#include "mpc/session/inspect/interpreter.h"

namespace mpc::federated {

using Words = std::vector<std::int64_t>;
/// The outputs of `prepare`, by name.
using Broadcast = std::map<std::string, Array>;

/// Does a round's work in the clear, on data that this process holds.
class Worker {
 public:
  /// `stages` and `random`, from which `uniform` draws, must outlive it.
  Worker(const Stages& stages, const Broadcast& broadcast, RandomStream& random);

  /// One contributor's words. Throws an Error that names it, and holds no value, if its data does
  /// not suit. With noise, only the lack of an input's file or columns is such an error: to stay
  /// away would tell the parties something of the values.
  Words contribution(const ContributorData& data, const std::string& contributor);
  /// How the last of those departed from its data, or "". It is for the contributor alone.
  const std::string& remark() const { return remark_; }
  /// Adds the words of each block of `data` to `total`, and returns how many blocks there were.
  std::int64_t fold(const ContributorData& data, Words& total);

 private:
  std::vector<Array> take_rows(const ContributorData& data);
  Words neutral_words() const;
  Words work_on(const std::vector<Array>& rows);

  const Stages& stages_;
  RandomStream& random_;
  std::shared_ptr<const Graph> graph_;
  Interpreter interpreter_;
  std::string remark_;
};

/// How many rows a contributor has for an input, or an Error if it cannot take part. The parties
/// see who is eligible, so with noise rows that do not suit count as one.
std::int64_t eligible_rows(const DataInput& input, const ContributorData& data, bool has_noise);

}  // namespace mpc::federated
