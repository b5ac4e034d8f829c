#include "tercet/contributor.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <limits>

#include "federated/contribution.h"
#include "federated/history.h"
#include "federated/row_source.h"
#include "federated/uplink.h"
#include "mpc/network/config.h"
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
    const std::int64_t rows = federated::count_rows(input, data);
    federated::require_rows(input, rows);
    fewest = std::min(fewest, rows);
  }
  return fewest;
}

// One contributor's own files.
struct Holder {
  explicit Holder(const std::string& client_toml)
      : config(load_client_config(client_toml)),
        key(config.identity),
        history(std::filesystem::absolute(client_toml).parent_path() / "history") {}

  ClientConfig config;
  SigningKey key;
  std::filesystem::path history;
};

struct Entrant {
  const Holder& holder;
  const ContributorData& data;
};

}  // namespace

class Contributor::Impl {
 public:
  Impl(const std::string& client_toml, const std::string& population)
      : self(client_toml), uplink(self.config.cluster, self.config.identity, population) {}

  std::vector<Receipt> contribute(const OpenTask& task, std::span<const Entrant> entrants) {
    std::vector<Receipt> receipts;
    if (const std::optional<tercet::v1::Offer> offer = uplink.offer(task.round)) {
      const federated::Stages stages = federated::decode_stages(offer->computation());
      if (stages.name != task.name) {
        throw PeerError(uplink.cluster().describe(0) +
                        " gave the round another name than its computation has; nothing was sent. "
                        "Tell the operators");
      }
      federated::Worker worker(stages, federated::broadcast_of(*offer, stages), *random_);
      const std::size_t at_once = federated::contributions_at_once(stages);
      for (auto rest = entrants; !rest.empty(); rest = entrants.subspan(receipts.size()))
        std::ranges::copy(send(task, worker, rest.first(std::min(at_once, rest.size()))),
                          std::back_inserter(receipts));
    }
    receipts.resize(entrants.size(), Receipt::late);
    return receipts;
  }

  Holder self;
  federated::Uplink uplink;

 private:
  std::vector<Receipt> send(const OpenTask& task, federated::Worker& worker,
                            std::span<const Entrant> entrants) {
    std::vector<federated::Parts> contributions;
    for (const auto& [holder, data] : entrants) {
      contributions.push_back(
          federated::split_words(worker.contribution(data, holder.config.name), *random_));
      federated::sign_parts(contributions.back(), task.round, holder.config.name, holder.key);
    }
    std::vector<Receipt> receipts = uplink.upload(task.round, contributions);
    tercet::v1::History::Entry entry;
    entry.set_population(uplink.population());
    entry.set_name(task.name);
    entry.set_round(task.round);
    entry.set_time(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
    for (std::size_t i = 0; i < receipts.size(); ++i) {
      if (receipts[i] != Receipt::late)
        federated::add_to_history(entrants[i].holder.history, entry);
    }
    return receipts;
  }

  std::unique_ptr<RandomStream> random_ = aes_stream(random_key());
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
  return impl().contribute(task, std::array{Entrant{impl().self, data}}).at(0);
}

std::vector<Receipt> Contributor::contribute_for(const OpenTask& task,
                                                 const std::vector<Guest>& guests) {
  std::deque<Holder> holders;
  std::vector<Entrant> entrants;
  for (const auto& [client_toml, data] : guests) {
    entrants.push_back({holders.emplace_back(client_toml), data});
    for (const Party party : all_parties) {
      if (holders.back().config.cluster[party].certificate ==
          impl().uplink.cluster()[party].certificate)
        continue;
      throw InputError(client_toml +
                       " names other parties than its host does; give both one cluster.toml");
    }
  }
  return impl().contribute(task, entrants);
}

}  // namespace mpc
