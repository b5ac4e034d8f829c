#include "daemon/rounds/contributor_service.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "federated/contributor/assignment.h"
#include "federated/contributor/contribution.h"
#include "mpc/core/hex.h"

namespace mpc::daemon {
namespace {

constexpr std::size_t most_eligibility_bytes = 1 << 18;

PolicyError not_enrolled(const std::string& who, const std::string& population,
                         const PartyConfig& config) {
  return PolicyError{
      fmt::format("{} has not enrolled {} in the population '{}'; its operator does that with "
                  "tercet contributors add",
                  config.cluster.describe(config.self), who, population.substr(0, 80))};
}

std::vector<v1::Task> assigned(const std::vector<v1::Task>& open,
                               const v1::ContributorRequest& request, const PartyConfig& config) {
  const v1::ContributorRequest::CheckIn& check_in = request.check_in();
  CheckInOptions options{.all = check_in.all()};
  if (check_in.eligibility().size() > most_eligibility_bytes)
    throw LimitError("a TaskEligibilityInfo has at most 256 KiB; list fewer tasks");
  if (check_in.has_eligibility()) {
    options.eligibility = TaskEligibilityInfo::parse(check_in.eligibility());
  } else if (config.rules_of(request.population()).require_eligibility) {
    throw PolicyError(
        fmt::format("{} requires a TaskEligibilityInfo of the population '{}'; check in with one",
                    config.cluster.describe(config.self), request.population()));
  }
  std::vector<std::string> names;
  names.reserve(open.size());
  for (const v1::Task& task : open) names.push_back(task.name());
  std::vector<v1::Task> tasks;
  for (const std::size_t i : federated::assign_tasks(names, options, *aes_stream(random_key())))
    tasks.push_back(open[i]);
  return tasks;
}

}  // namespace

struct ContributorService::Write {
  const v1::ContributorRequest& request;
  v1::ContributorReply& reply;
  std::vector<RoundTable::Upload> uploads{};
  bool done = false;
  std::exception_ptr failure{};
};

std::int64_t ContributorService::offer_bytes(const v1::ContributorRequest& request) const {
  if (!request.has_offer()) return 0;
  const auto round = reader_.rounds.find(request.population(), request.offer());
  return round ? reader_.rounds.offer_bytes(round->job) : 0;
}

v1::ContributorReply ContributorService::answer(const v1::ContributorRequest& request,
                                                const Certificate& caller,
                                                const PartyConfig& config) {
  const std::string& population = request.population();
  if (!reader_.roster.has(population, caller.fingerprint()))
    throw not_enrolled("this certificate", population, config);
  v1::ContributorReply reply;
  if (request.has_upload()) {
    upload(request, config, reply);
  } else if (request.has_offer()) {
    const std::optional<RoundTable::Round> round = reader_.rounds.find(population, request.offer());
    if (!round || !takes_uploads(*round)) return reply;
    if (!is_running(*round))
      throw PeerError("the round is paused at " + config.cluster.describe(config.self) +
                      "; try again");
    if (std::optional<v1::Offer> offer = reader_.rounds.offer(round->job))
      *reply.mutable_offer() = *std::move(offer);
  } else {
    const std::vector<v1::Task> open = open_tasks(population);
    for (const v1::Task& task : request.has_check_in() ? assigned(open, request, config) : open)
      *reply.add_tasks() = task;
  }
  return reply;
}

// One whose approval has been withdrawn must broadcast no more.
bool ContributorService::is_running(const RoundTable::Round& round) const {
  return reader_.jobs.find(round.job).value_or(v1::Job()).running();
}

std::vector<v1::Task> ContributorService::open_tasks(const std::string& population) const {
  std::vector<v1::Task> tasks;
  for (const RoundTable::Round& round : reader_.rounds.of_population(population)) {
    if (takes_uploads(round) && is_running(round)) tasks.push_back(round.task);
  }
  return tasks;
}

RoundTable::Upload ContributorService::authenticated(const v1::Contribution& part,
                                                     const RoundTable::Round& round,
                                                     const PartyConfig& config) const {
  if (part.ByteSizeLong() > 8 * static_cast<std::size_t>(round.width) + 512)
    throw LimitError("the upload is larger than a contribution to this round");
  federated::require_own_part(part, config.self, round.width);
  const Digest digest = federated::upload_digest(part, round.task.round());
  const auto has_signed = [&](const std::string& key) {
    return is_signed_by(key, digest, part.signature());
  };
  if (std::ranges::none_of(reader_.roster.keys_of(round.population, part.contributor()),
                           has_signed))
    throw not_enrolled("the key that signed as '" + part.contributor().substr(0, 80) + "'",
                       round.population, config);
  return {part.contributor(), to_hex(digest)};
}

void ContributorService::upload(const v1::ContributorRequest& request, const PartyConfig& config,
                                v1::ContributorReply& reply) {
  if (request.upload().contributions_size() > federated::most_contributions_at_once)
    throw LimitError(fmt::format("a request holds at most {} contributions",
                                 federated::most_contributions_at_once));
  const std::optional<RoundTable::Round> round =
      reader_.rounds.find(request.population(), request.upload().round());
  Write write{request, reply};
  for (const v1::Contribution& part : request.upload().contributions()) {
    reply.add_receipts(v1::ContributorReply::LATE);
    if (round) write.uploads.push_back(authenticated(part, *round, config));
  }
  if (write.uploads.empty()) return;
  {
    const std::scoped_lock lock(waiting_mutex_);
    waiting_.push_back(&write);
  }
  const std::scoped_lock lock(writing_);
  if (!write.done) write_all_waiting();
  if (write.failure) std::rethrow_exception(write.failure);
}

// Uploads that came while the disk was busy share the next sync.
void ContributorService::write_all_waiting() {
  std::vector<Write*> writes;
  {
    const std::scoped_lock lock(waiting_mutex_);
    writes.swap(waiting_);
  }
  for (Write* write : writes) write->done = true;
  try {
    store_.database.quiet_transaction([&] {
      for (Write* write : writes) {
        const v1::ContributorRequest::Upload& upload = write->request.upload();
        std::optional<RoundTable::Round> round =
            store_.rounds.find(write->request.population(), upload.round());
        try {
          for (int i = 0; round && i < upload.contributions_size(); ++i)
            write->reply.set_receipts(
                i, store_.rounds.accept(*round, write->uploads[i], upload.contributions(i)));
        } catch (const LimitError&) {
          write->failure = std::current_exception();
        }
      }
    });
  } catch (...) {
    for (Write* write : writes) write->failure = std::current_exception();
  }
}

}  // namespace mpc::daemon
