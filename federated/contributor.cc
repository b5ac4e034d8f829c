#include "tercet/contributor.h"

#include <algorithm>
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

}  // namespace

class Contributor::Impl {
 public:
  explicit Impl(const std::string& client_toml)
      : config(load_client_config(client_toml)),
        key(config.identity),
        history(std::filesystem::absolute(client_toml).parent_path() / "history") {}

  ClientConfig config;
  SigningKey key;
  std::filesystem::path history;
  std::shared_ptr<federated::Uplink> uplink;
};

Contributor::Contributor(const std::string& client_toml, const std::string& population)
    : impl_(std::make_unique<Impl>(client_toml)) {
  impl_->uplink = std::make_shared<federated::Uplink>(impl_->config.cluster, impl_->config.identity,
                                                      population);
}

Contributor::Contributor(const std::string& client_toml, const Contributor& other)
    : impl_(std::make_unique<Impl>(client_toml)) {
  impl_->uplink = other.impl().uplink;
  for (const Party party : all_parties) {
    if (impl_->config.cluster[party].certificate == impl_->uplink->cluster()[party].certificate)
      continue;
    throw InputError(client_toml +
                     " names other parties than the contributor whose connections it would use");
  }
}

Contributor::Contributor(Contributor&&) noexcept = default;
Contributor& Contributor::operator=(Contributor&&) noexcept = default;
Contributor::~Contributor() = default;

Contributor::Impl& Contributor::impl() const {
  if (!impl_) throw InputError("this contributor has been moved from");
  return *impl_;
}

std::vector<TaskFacts> Contributor::tasks(const ContributorData& data) {
  federated::Uplink& uplink = *impl().uplink;
  std::vector<TaskFacts> all;
  for (const tercet::v1::Task& task : uplink.list()) {
    TaskFacts& facts = all.emplace_back(TaskFacts{open_task(task)});
    try {
      facts.rows = fewest_rows(task, data);
    } catch (const Error& error) {
      facts.problem = error.what();
    }
    if (const auto last =
            federated::find_in_history(impl_->history, uplink.population(), task.name())) {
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
  for (const tercet::v1::Task& task : impl().uplink->check_in(options))
    assigned.push_back(open_task(task));
  return assigned;
}

Receipt Contributor::contribute(const OpenTask& task, const ContributorData& data) {
  federated::Uplink& uplink = *impl().uplink;
  const std::optional<tercet::v1::Offer> offer = uplink.offer(task.round);
  if (!offer) return Receipt::late;
  const federated::Stages stages = federated::decode_stages(offer->computation());
  if (stages.name != task.name) {
    throw PeerError(uplink.cluster().describe(0) +
                    " gave the round another name than its computation has; nothing was sent. Tell "
                    "the operators");
  }
  const std::unique_ptr<RandomStream> random = aes_stream(random_key());
  federated::Worker worker(stages, federated::broadcast_of(*offer, stages), *random);
  auto parts = federated::split_words(worker.contribution(data), *random);
  federated::sign_parts(parts, task.round, impl_->config.name, impl_->key);
  const Receipt receipt = uplink.upload(task.round, parts);
  if (receipt == Receipt::late) return receipt;

  tercet::v1::History::Entry entry;
  entry.set_population(uplink.population());
  entry.set_name(task.name);
  entry.set_round(task.round);
  entry.set_time(std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()));
  federated::add_to_history(impl_->history, entry);
  return receipt;
}

}  // namespace mpc
