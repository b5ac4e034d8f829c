#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tercet/eligibility.h"
#include "tercet/federated.h"

namespace mpc {

/// An open round of a federated computation.
struct OpenTask {
  /// The computation's.
  std::string name;
  /// Tells this round from every other.
  std::string round;
  std::chrono::sys_seconds deadline;
};

/// What a contributor knows of an open task when it weighs it.
struct TaskFacts {
  OpenTask task;
  /// The fewest rows that it has for any input. If 0, it cannot take part, and `problem` says why.
  std::int64_t rows = 0;
  std::string problem{};
  /// When it last contributed to a task of this name, and whether that was to this round.
  std::optional<std::chrono::sys_seconds> last_took_part{};
  bool has_contributed = false;
};

struct CheckInOptions {
  /// Without it any task may be assigned, unless the population requires it.
  std::optional<TaskEligibilityInfo> eligibility{};
  /// Every eligible task, in place of one that is drawn in proportion to the weights.
  bool all = false;
};

/// What became of an upload.
enum class Receipt : std::uint8_t {
  stored,   ///< All three parties have it on disk.
  repeat,   ///< They have counted an earlier one of this contributor's, and kept to that.
  late,     ///< The round has closed, and it is not known to count.
  refused,  ///< Only of a guest: its files or its data are unfit, or a party turned it away.
};

/// A contributor whose key and data this host holds, such as a sensor behind a gateway.
struct Guest {
  std::string client_toml;
  ContributorData data;
};

/// What became of a guest's contribution. `problem` says why it was refused, or else holds its
/// `Contributor::remark`.
struct GuestReceipt {
  Receipt receipt = Receipt::late;
  std::string problem{};

  friend bool operator==(const GuestReceipt&, const GuestReceipt&) = default;
};

/// A device or a branch that takes part in federated computations. Use it from one thread at a
/// time.
class Contributor {
 public:
  /// The holder of a client.toml whose card all three operators have enrolled in `population`. It
  /// notes when it took part in the file `history` beside that, if it may write there.
  explicit Contributor(const std::string& client_toml, const std::string& population = "default");
  Contributor(Contributor&&) noexcept;
  Contributor& operator=(Contributor&&) noexcept;
  ~Contributor();

  /// The open tasks, with what `data` and its history say of each. It tells the parties nothing.
  std::vector<TaskFacts> tasks(const ContributorData& data);
  /// A weight for each of those: `weigh` of its facts, or 1 without that; but always 0 if it lacks
  /// the data or has contributed to that round.
  TaskEligibilityInfo eligibility(const ContributorData& data,
                                  const std::function<float(const TaskFacts&)>& weigh = {});
  /// The tasks that it is assigned, which may be none.
  std::vector<OpenTask> check_in(const CheckInOptions& options = {});
  /// Checks that all three parties offer the same round, computes on `data` here, and sends each
  /// party its own share. After a PeerError it is safe to call again: it counts once. Throws
  /// PolicyError if the round could release a total of fewer than its `min_contributors`.
  Receipt contribute(const OpenTask& task, const ContributorData& data);
  /// How the last of those departed from its data, or "". A round with noise clips what does not
  /// fit, or sends a neutral contribution, since the parties would see who stayed away.
  const std::string& remark() const;
  /// Contributes for each of `guests`, who are enrolled too, with many in one request. One that is
  /// refused does not hold up the others.
  std::vector<GuestReceipt> contribute_for(const OpenTask& task, const std::vector<Guest>& guests);

 private:
  class Impl;
  Impl& impl() const;

  std::unique_ptr<Impl> impl_;
};

}  // namespace mpc
