#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "analytics/data_folder.h"
#include "analytics/recipes/recipe.h"
#include "mpc/engine/parties.h"

namespace mpc::analytics {

/// One call of a party's session, and its reply.
struct Call {
  using Reply = std::variant<std::monostate, TableInfo, RunReport, std::optional<Metadata>,
                             std::vector<std::int64_t>>;
  std::string request;
  Reply reply{};
  std::exception_ptr error{};
};

/// What one party did in a job.
struct Side {
  std::vector<Call> calls;
  PartyResult party_result;
  std::exception_ptr error;
  /// The outputs that reached it, and its summands of those for the caller, run by run.
  std::vector<std::string> opened;
  std::map<std::string, std::vector<std::pair<Type, Buffer<u64>>>> summands;
  /// The most bytes of shares that it held.
  std::int64_t memory = 0;
};

struct Job {
  std::array<Side, 3> sides;

  /// As the client gets them.
  std::map<std::string, Array> outputs() const;
  /// Both rethrow the job's error.
  Report client_report() const;
  Report operator_report(Party party) const;
};

/// Three threads under the rules of daemons: each makes every call, only a dataset's holder reads
/// it, and each sees only what is opened to its own party.
class ThreeDaemons {
 public:
  /// The coins are those of `Session::simulate` with this seed.
  static constexpr std::uint64_t seed = 7;

  /// Registers a CSV file, and returns the dataset's name.
  std::string add(const std::string& contents);
  std::string path_of(const std::string& name) const { return folder_.path("stored " + name); }

  Proposal proposal(const Recipe& recipe) const;
  /// Under the approval of its proposal, unless another is given.
  Job run(const Recipe& recipe, const std::optional<Disclosures>& approved = {}) const;
  /// Runs one party alone, against the replies that it got. Throws if it makes other calls.
  PartyResult replay(const Recipe& recipe, Party self, const std::vector<Call>& calls) const;

 private:
  DataFolder folder_;
  int datasets_ = 0;
};

}  // namespace mpc::analytics
