#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/vault.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

namespace v1 = tercet::v1;

/// The rounds that take contributions, and this party's parts of those. All of it belongs to one
/// job and goes when that ends, so that no contribution can enter a second release.
class RoundTable {
 public:
  /// Stored, so the numbers never change.
  enum class State : std::uint8_t { unannounced = 0, open = 1, closed = 2 };

  struct Round {
    std::string job;
    std::string population;
    v1::Task task;
    State state = State::unannounced;
    /// The words of a contribution, and how many more contributors it takes.
    std::int64_t width = 0;
    std::int64_t room = 0;
  };

  /// One try at a contribution. A contributor whose upload was cut short may make another.
  struct Upload {
    std::string contributor;
    std::string digest;

    friend auto operator<=>(const Upload&, const Upload&) = default;
  };

  RoundTable(Database& database, Vault& vault) : database_(database), vault_(vault) {}

  /// In place of any earlier round of the job, with its uploads. `states` is what it starts from.
  void add(const Round& round, const v1::Offer& offer, const v1::Bundle& states);
  /// A state only ever advances.
  void advance(const std::string& job, State state);
  void erase(const std::string& job);
  /// Deletes what `erase` has left of a large round's uploads, a piece at a time.
  void sweep();

  std::optional<Round> of_job(const std::string& job) const;
  std::optional<Round> find(const std::string& population, const std::string& id) const;
  std::vector<Round> of_population(const std::string& population) const;
  std::optional<v1::Offer> offer(const std::string& job) const;
  std::int64_t offer_bytes(const std::string& job) const;
  v1::Bundle states(const std::string& job) const;

  /// Within the transaction that found `round`. Throws LimitError, having changed nothing, after
  /// too many tries.
  v1::ContributorReply::Receipt accept(Round& round, const Upload& upload,
                                       const v1::Contribution& part);
  /// Up to `count` uploads that came after the `cursor`, which starts at 0 and is moved on.
  std::vector<Upload> arrivals(const std::string& job, std::int64_t& cursor,
                               std::int64_t count) const;
  /// Whether it holds that upload, and has taken none of its contributor's.
  bool can_take(const std::string& job, const Upload& upload) const;
  v1::Contribution part(const std::string& job, const Upload& upload) const;
  void mark_taken(const std::string& job, const std::vector<Upload>& uploads);
  /// For an attempt that adds them up anew.
  void unmark_all(const std::string& job);

 private:
  bool erase_some_uploads(const std::string& job);

  Database& database_;
  Vault& vault_;
};

/// Whether a round takes uploads now, by this party's clock.
bool takes_uploads(const RoundTable::Round& round);

}  // namespace mpc::daemon
