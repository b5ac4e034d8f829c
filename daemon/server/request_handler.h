#pragma once

#include <string>

#include "daemon/consent/consent.h"
#include "daemon/consent/review.h"
#include "daemon/jobs/mark_pool.h"
#include "daemon/server/caller.h"

namespace mpc::daemon {

/// The most jobs that may be open at a party, and of one client.
inline constexpr std::size_t most_open_jobs = 256;
inline constexpr std::ptrdiff_t most_open_jobs_of_a_client = 64;

/// Answers the questions that need only the store, for a daemon's clients and for its operator's
/// commands alike. Here is decided who may ask what.
class RequestHandler {
 public:
  using Deposit = decltype(&deposit_marks);

  /// `deposit` is its only way to the other parties.
  RequestHandler(Store& store, const PartyConfig& config, Caller caller,
                 Deposit deposit = deposit_marks)
      : store_(store), config_(config), caller_(std::move(caller)), deposit_(deposit) {}

  /// Throws an Error for a question that it refuses.
  v1::Answer answer(const v1::Question& question);

 private:
  void submit(const v1::Question::Submit& submission);
  void require_sole_round(const v1::Job& job) const;
  v1::Job visible_job(const std::string& id) const;
  void explain(const v1::Job& job, v1::Answer& answer) const;
  void cancel(const v1::Job& job);
  void fetch(const v1::Job& job, v1::Answer& answer);
  void require_operator(const std::string& to_do) const;

  Store& store_;
  const PartyConfig& config_;
  Caller caller_;
  Deposit deposit_;
  Consent consent_{store_};
};

/// The record of a new job.
v1::Job new_job(const std::string& id, const std::string& client, const v1::Work& work,
                const Review& review);

/// Throws LimitError, with the estimate, if `memory` bytes are more than a party's whole budget.
void require_room(const PartyConfig& config, std::int64_t memory);

}  // namespace mpc::daemon
