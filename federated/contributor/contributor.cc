#include "tercet/contributor.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "federated/contributor/contribution.h"
#include "federated/contributor/history.h"
#include "federated/contributor/uplink.h"
#include "federated/contributor/worker.h"
#include "mpc/cluster/config.h"
#include "tercet/error.h"

namespace mpc {
namespace {

std::chrono::sys_seconds time_at(std::int64_t seconds) {
  return std::chrono::sys_seconds(std::chrono::seconds(seconds));
}

OpenTask open_task(const tercet::v1::Task& task) {
  return {task.name(), task.round(), time_at(task.deadline())};
}

std::int64_t fewest_rows(const tercet::v1::Task& task, const ContributorData& data) {
  std::int64_t fewest = std::numeric_limits<std::int64_t>::max();
  for (const tercet::v1::DataInput& message : task.inputs()) {
    const federated::DataInput input = federated::decode_input(message);
    fewest = std::min(fewest, federated::eligible_rows(input, data, task.has_noise()));
  }
  return fewest;
}

// One contributor's own files.
struct Holder {
  explicit Holder(const std::string& client_toml)
      : file(client_toml),
        config(load_client_config(client_toml)),
        key(config.identity),
        history(std::filesystem::absolute(client_toml).parent_path() / "history") {}

  void require_floor(const std::string& task, std::int64_t least) const {
    if (least >= config.min_contributors) return;
    throw PolicyError(fmt::format(
        "'{}' would release the total of only {} contributor(s), and this one asks for {}; its "
        "analyst must open a round with a higher .min_contributors, unless you lower "
        "min_contributors in {}",
        task, least, config.min_contributors, file));
  }

  std::string file;
  ClientConfig config;
  SigningKey key;
  std::filesystem::path history;
};

// A signed contribution, and where its receipt goes.
struct Entry {
  federated::Parts parts;
  std::filesystem::path history;
  GuestReceipt* outcome;
};

// A party that is out of reach is no guest's fault.
void refusing(GuestReceipt& outcome, const std::function<void()>& step) {
  try {
    step();
  } catch (const PeerError&) {
    throw;
  } catch (const Error& error) {
    outcome = {Receipt::refused, error.what()};
  }
}

// Contributions to one round, whose offer has been checked.
class Sender {
 public:
  Sender(federated::Uplink& uplink, const OpenTask& task, const tercet::v1::Offer& offer)
      : uplink_(uplink),
        task_(task),
        stages_(federated::decode_stages(offer.computation())),
        worker_(stages_, federated::broadcast_of(offer, stages_), *random_) {
    if (stages_.name == task.name) return;
    throw PeerError(uplink.cluster().describe(0) +
                    " gave the round another name than its computation has; nothing was sent. Tell "
                    "the operators");
  }

  std::size_t at_once() const { return federated::contributions_at_once(stages_); }

  Entry prepare(const Holder& holder, const ContributorData& data, GuestReceipt& outcome) {
    holder.require_floor(task_.name, stages_.min_contributors);
    federated::Parts parts =
        federated::split_words(worker_.contribution(data, holder.config.name), *random_);
    outcome.problem = worker_.remark();
    federated::sign_parts(parts, task_.round, holder.config.name, holder.key);
    return {std::move(parts), holder.history, &outcome};
  }

  void send(std::span<const Entry> entries) {
    std::vector<federated::Parts> contributions;
    std::ranges::transform(entries, std::back_inserter(contributions), &Entry::parts);
    const std::vector<Receipt> receipts = uplink_.upload(task_.round, contributions);
    for (std::size_t i = 0; i < receipts.size(); ++i) {
      entries[i].outcome->receipt = receipts[i];
      if (receipts[i] != Receipt::late) note(entries[i].history);
    }
  }

  // A party refuses a whole request for one fault. To send the same parts again does no harm.
  void send_sifting(std::span<const Entry> entries) {
    GuestReceipt of_all;
    if (!entries.empty()) refusing(of_all, [&] { send(entries); });
    if (of_all.receipt != Receipt::refused) return;
    for (const Entry& entry : entries) refusing(*entry.outcome, [&] { send({&entry, 1}); });
  }

 private:
  void note(const std::filesystem::path& history) const {
    tercet::v1::History::Entry entry;
    entry.set_population(uplink_.population());
    entry.set_name(task_.name);
    entry.set_round(task_.round);
    entry.set_time(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
    try {
      federated::add_to_history(history, entry);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): keys may lie in a read-only folder.
    }
  }

  federated::Uplink& uplink_;
  const OpenTask& task_;
  std::unique_ptr<RandomStream> random_ = aes_stream(random_key());
  federated::Stages stages_;
  federated::Worker worker_;
};

Holder guest_of(const Cluster& cluster, const std::string& client_toml) {
  Holder guest(client_toml);
  for (const Party party : all_parties) {
    if (guest.config.cluster[party].certificate == cluster[party].certificate) continue;
    throw InputError(client_toml +
                     " names other parties than its host does; give both one cluster.toml");
  }
  return guest;
}

}  // namespace

class Contributor::Impl {
 public:
  Impl(const std::string& client_toml, const std::string& population)
      : self(client_toml), uplink(self.config.cluster, self.config.identity, population) {}

  Holder self;
  federated::Uplink uplink;
  std::string remark;
};

Contributor::Contributor(const std::string& client_toml, const std::string& population)
    : impl_(std::make_unique<Impl>(client_toml, population)) {}

Contributor::Contributor(Contributor&&) noexcept = default;
Contributor& Contributor::operator=(Contributor&&) noexcept = default;
Contributor::~Contributor() = default;

Contributor::Impl& Contributor::impl() const {
  if (!impl_) throw InputError("this contributor has been moved from");
  return *impl_;
}

std::vector<TaskFacts> Contributor::tasks(const ContributorData& data) {
  federated::Uplink& uplink = impl().uplink;
  std::vector<TaskFacts> all;
  for (const tercet::v1::Task& task : uplink.list()) {
    TaskFacts& facts = all.emplace_back(TaskFacts{open_task(task)});
    try {
      if (task.min_contributors() > 0)
        impl_->self.require_floor(task.name(), task.min_contributors());
      facts.rows = fewest_rows(task, data);
    } catch (const Error& error) {
      facts.problem = error.what();
    }
    if (const auto last =
            federated::find_in_history(impl_->self.history, uplink.population(), task.name())) {
      facts.last_took_part = time_at(last->time());
      facts.has_contributed = last->round() == task.round();
    }
  }
  return all;
}

TaskEligibilityInfo Contributor::eligibility(const ContributorData& data,
                                             const std::function<float(const TaskFacts&)>& weigh) {
  TaskEligibilityInfo info{.version = 1};
  for (const TaskFacts& facts : tasks(data)) {
    float weight = 0;
    if (facts.rows > 0 && !facts.has_contributed) weight = weigh ? weigh(facts) : 1;
    info.task_weights.push_back({facts.task.name, weight});
  }
  return info;
}

std::vector<OpenTask> Contributor::check_in(const CheckInOptions& options) {
  std::vector<OpenTask> assigned;
  for (const tercet::v1::Task& task : impl().uplink.check_in(options))
    assigned.push_back(open_task(task));
  return assigned;
}

Receipt Contributor::contribute(const OpenTask& task, const ContributorData& data) {
  GuestReceipt outcome;
  if (const std::optional<tercet::v1::Offer> offer = impl().uplink.offer(task.round)) {
    Sender sender(impl_->uplink, task, *offer);
    sender.send(std::array{sender.prepare(impl_->self, data, outcome)});
  }
  impl_->remark = outcome.problem;
  return outcome.receipt;
}

const std::string& Contributor::remark() const { return impl().remark; }

std::vector<GuestReceipt> Contributor::contribute_for(const OpenTask& task,
                                                      const std::vector<Guest>& guests) {
  std::vector<GuestReceipt> outcomes(guests.size());
  const std::optional<tercet::v1::Offer> offer = impl().uplink.offer(task.round);
  if (!offer) return outcomes;
  Sender sender(impl_->uplink, task, *offer);
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < guests.size(); ++i) {
    refusing(outcomes[i], [&] {
      entries.push_back(sender.prepare(guest_of(impl_->uplink.cluster(), guests[i].client_toml),
                                       guests[i].data, outcomes[i]));
    });
    if (entries.size() == sender.at_once() || i + 1 == guests.size())
      sender.send_sifting(std::exchange(entries, {}));
  }
  return outcomes;
}

}  // namespace mpc
