#include "mpc/engine/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <new>
#include <set>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/engine/accounts.h"
#include "mpc/engine/checkpoint.h"
#include "mpc/engine/coins.h"
#include "mpc/engine/executor.h"
#include "mpc/engine/handshake.h"
#include "mpc/engine/inputs.h"
#include "mpc/engine/lasting_keys.h"
#include "mpc/engine/memory_room.h"
#include "mpc/engine/old_entries.h"
#include "mpc/engine/state_table.h"
#include "mpc/engine/summary.h"
#include "mpc/graph/op_def.h"
#include "mpc/planner/plan_cache.h"
#include "mpc/protocols/scheduler/meter.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// The whole notice of a party that has too little memory for a run. No input has this status.
constexpr std::byte lacks_memory{0xFF};

// A limit that all three meet before a run starts. Others may be met at one party alone.
class UnplannableError : public LimitError {
 public:
  using LimitError::LimitError;
};

// All three parties reach a refusal alike, with no message under way. After any other failure the
// other two would wait for ever.
template <class Work>
auto ending_peers_on_failure(Transport& transport, Work work) {
  try {
    return work();
  } catch (const InputError&) {
    throw;
  } catch (const RangeError&) {
    throw;
  } catch (const UnplannableError&) {
    throw;
  } catch (const Disagreement&) {
    throw;
  } catch (const PeerError& error) {
    transport.abort(error.what());
    throw;
  } catch (const std::bad_alloc&) {
    transport.abort("it ran out of memory");
    throw LimitError(transport.describe(transport.self()) +
                     " ran out of memory: work on smaller tensors");
  } catch (...) {
    transport.abort("its run failed");
    throw;
  }
}

}  // namespace

class Engine::Impl {
 public:
  Impl(Party self, EngineOptions options)
      : self_(self), options_(std::move(options)), inputs_(self) {}

  Inputs& inputs() { return inputs_; }
  std::map<std::string, Held>& states() { return states_; }

  std::int64_t memory() const {
    std::int64_t bytes = inputs_.memory();
    for (const auto& [name, held] : states_) bytes += memory_of(held.type);
    return bytes;
  }

  RunReport run(Transport& transport, const RunRequest& request) {
    const BufferPool::Scope scope(options_.pool);
    const Workers workers(options_.threads);
    for (const std::string& name : request.release) {
      states_.erase(name);
      inputs_.release(name);
    }
    const Graph& graph = *request.graph;
    require_states(graph);

    RunReport report;
    const std::unique_ptr<Meter> meter =
        request.profile ? std::make_unique<Meter>(Accounts(graph.nodes().size()).count) : nullptr;
    const Strategy first = outgrown_.contains(graph.digest()) ? Strategy::exact : Strategy::fast;
    if (!attempt(transport, request, first, meter.get(), report)) {
      report.reruns = 1;
      attempt(transport, request, Strategy::exact, meter.get(), report);
      outgrown_.insert(graph.digest());
    }
    if (meter) report.profile = meter->read();
    return report;
  }

  std::optional<LoadedCheckpoint> checkpoint(Transport& transport,
                                             const CheckpointRequest& request) {
    const BufferPool::Scope scope(options_.pool);
    for (const auto& [name, state, type] : request.entries) {
      const auto found = states_.find(state);
      if (found != states_.end()) require_state_type(named_state(state, type), found->second.type);
    }
    if (request.action == CheckpointRequest::Action::save) {
      std::vector<StoredValue> values;
      values.reserve(request.entries.size());
      for (const auto& entry : request.entries) values.push_back(state_value(entry.state));
      save_checkpoint(transport, request, values, options_.store_key);
      return std::nullopt;
    }
    return load_checkpoint(transport, request, options_.store_key);
  }

  Ints publish(Transport& transport, const std::string& call, Party owner, const Ints& numbers) {
    const BufferPool::Scope scope(options_.pool);
    Intent intent{Hasher("tercet.v1 publish").text(call).integer(owner.number()).finish(), {}, [&] {
                    return std::vector{fmt::format("calls {} for party {}", call, owner.number())};
                  }};
    if (owner == self_) {
      const std::span<const std::byte> bytes = std::as_bytes(std::span(numbers));
      intent.notice.assign(bytes.begin(), bytes.end());
    }
    const std::vector<std::byte> notice =
        agree(transport, *options_.entropy, intent).notices[owner.number()];
    Ints published(notice.size() / sizeof(std::int64_t));
    std::ranges::copy_n(notice.begin(), std::ssize(published) * 8,
                        std::as_writable_bytes(std::span(published)).begin());
    return published;
  }

 private:
  std::shared_ptr<const Plan> plan_for(const Graph& graph, Strategy strategy) try {
    return plans_.plan_for(graph, strategy);
  } catch (const LimitError& error) {
    throw UnplannableError(error.what());
  }

  // Returns false if the guard tripped. Then, and if it throws, nothing was opened or stored but
  // the verdict. Each attempt has keys of its own.
  bool attempt(Transport& transport, const RunRequest& request, Strategy strategy, Meter* meter,
               RunReport& report) {
    const Graph& graph = *request.graph;
    const Accounts accounts(graph.nodes().size());
    const std::shared_ptr<const Plan> plan = plan_for(graph, strategy);
    for (const Step& step : plan->steps) {
      // Refused now, while no message is under way.
      const Node* loaded = step.loads ? graph.nodes()[step.node.value()].node().get() : nullptr;
      if (loaded != nullptr && loaded->op->source == Source::state) state_value(loaded->name);
    }
    const Agreement agreement = agree_to_run(transport, graph, *plan);
    Inputs::require_fed(graph, agreement.notices, transport);
    Streams streams{options_.open_stream(agreement.with_next),
                    options_.open_stream(agreement.with_previous),
                    options_.open_stream(agreement.coin)};
    const std::unique_ptr<RandomStream> coin = streams.coin->fork();
    const std::optional<LastingKeys> lasting = lasting_keys(request, streams);
    const std::unique_ptr<RandomStream> draws =
        request.draws ? aes_stream(*request.draws) : nullptr;
    const Coins coins = draw_coins(graph, draws ? *draws : *coin,
                                   lasting ? lasting->coin() : std::span<const std::byte>());
    Executor executor(
        *plan, {self_, coin.get()},
        [&](std::size_t node) { return load(graph, node, coins, lasting); }, meter);
    Scheduler scheduler(transport, std::move(streams), meter);
    executor.run_clear();
    if (meter != nullptr) meter->switch_to(accounts.sharing);
    inputs_.share_new(graph, agreement.notices, *options_.suite, scheduler);
    const u64 verdict = executor.run_secret(*options_.suite, scheduler);
    if (meter != nullptr) {
      meter->switch_to(accounts.overhead);
      meter->add_bytes(accounts.overhead, agreement.bytes);
      meter->add_round(accounts.overhead);
    }

    report.bytes += agreement.bytes + scheduler.bytes();
    report.rounds += handshake_rounds + scheduler.rounds();
    if (verdict == 0) {
      collect(graph.program(), *plan, executor, report);
      if (lasting) states_.insert_or_assign(LastingKeys::state_name, lasting->held());
    } else if (!plan->guarded) {
      throw RangeError(plan->complaints.at(plan->complaints.size() - verdict));
    }
    return verdict == 0;
  }

  // A state that the program only writes need not exist yet.
  void require_states(const Graph& graph) const {
    for (const Tensor& tensor : graph.nodes()) {
      const auto found = states_.find(tensor.name());
      if (found != states_.end()) require_state_type(tensor, found->second.type);
    }
  }

  Intent intent(const Graph& graph, const Plan& plan) const {
    Hasher hasher("tercet.v1 run");
    hasher.bytes(plan.digest);
    for (const Tensor& input : graph.inputs()) {
      if (!input.type().secret) hasher.bytes(inputs_.public_digest(*input.node()));
    }
    return {hasher.finish(), inputs_.notice(graph),
            [this, &graph] { return summarize(graph, inputs_); },
            [&graph] { return left_out_of_summary(graph); }};
  }

  // Why this party cannot hold the run, if it cannot.
  std::optional<std::string> shortage(const Transport& transport, const Graph& graph,
                                      const Plan& plan) const try {
    const std::optional<std::int64_t> need =
        excess_need(graph, plan, memory(), options_.neighbours, transport.in_flight());
    if (!need) return std::nullopt;
    return fmt::format(
        "program '{}' needs about {} of memory at each party, and {} can have {}: work in batches",
        graph.program().name(), memory_text(*need), transport.describe(self_),
        memory_text(memory_room(options_.neighbours)));
  } catch (const LimitError& error) {
    return error.what();
  }

  // The handshake, in which a party can also say that it has too little memory.
  Agreement agree_to_run(Transport& transport, const Graph& graph, const Plan& plan) const {
    Intent own = intent(graph, plan);
    const std::optional<std::string> lack = shortage(transport, graph, plan);
    if (lack) own.notice = {lacks_memory};
    Agreement agreement = agree(transport, *options_.entropy, own);
    if (lack) throw UnplannableError(*lack);
    for (const Party party : all_parties) {
      if (agreement.notices[party.number()] != std::vector{lacks_memory}) continue;
      throw UnplannableError(
          fmt::format("program '{}' needs more memory than {} can have: work in batches",
                      graph.program().name(), transport.describe(party)));
    }
    return agreement;
  }

  // The first run that needs them makes them.
  std::optional<LastingKeys> lasting_keys(const RunRequest& request, const Streams& streams) const {
    if (!has_kept_draws(*request.graph)) return std::nullopt;
    if (const auto found = states_.find(LastingKeys::state_name); found != states_.end()) {
      if (std::optional<LastingKeys> keys = LastingKeys::from(found->second)) return keys;
    }
    return LastingKeys(streams, request.draws);
  }

  Value load(const Graph& graph, std::size_t position, const Coins& coins,
             const std::optional<LastingKeys>& lasting) const {
    const Node& node = *graph.nodes()[position].node();
    if (node.op->source == Source::hidden_ranks) return lasting.value().order_key(node);
    if (node.op->source == Source::coin) return coins.at(position);
    if (node.op->source == Source::input) return inputs_.load(node);
    const StoredValue& value = state_value(node.name);
    if (!node.type.secret) return std::get<Array>(value);
    return for_a_run(std::get<Replicated<u64>>(value), node.type);
  }

  const StoredValue& state_value(const std::string& name) const {
    const auto found = states_.find(name);
    if (found == states_.end()) throw InputError(fmt::format("state '{}' has no value", name));
    return found->second.value;
  }

  // Commits the updates, and gathers what this party may give its caller.
  void collect(const Program& program, const Plan& plan, const Executor& executor,
               RunReport& report) {
    for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
      const Output& output = program.outputs()[i];
      const Value& value = executor.result(plan.outputs[i]);
      const bool to_caller = output.to.empty();
      if (!to_caller && std::ranges::count(output.to, self_) == 0) continue;
      if (const auto* clear = std::get_if<Array>(&value)) {
        report.opened.emplace(output.name, *clear);
      } else if (to_caller) {
        report.shares.emplace(output.name, at_rest(value));
      } else if (const auto* words = std::get_if<Buffer<u248>>(&value)) {
        report.opened.emplace(output.name, decode_long(*words, output.value.shape()));
      } else {
        report.opened.emplace(output.name,
                              decode(std::get<Buffer<u64>>(value), output.value.type()));
      }
    }
    for (std::size_t i = 0; i < plan.updates.size(); ++i) {
      const Tensor& state = program.updates()[i].state;
      const Value& value = executor.result(plan.updates[i]);
      states_[state.name()] = {
          state.type(), state.type().secret ? StoredValue(at_rest(value))
                                            : as_kind(std::get<Array>(value), state.type().kind)};
    }
  }

  Party self_;
  EngineOptions options_;
  PlanCache plans_{*options_.suite};
  /// Programs whose guard has tripped, and which keep their exact plan. Unlike the cache it never
  /// forgets, so the parties cannot come to differ.
  std::set<Digest> outgrown_;
  Inputs inputs_;
  std::map<std::string, Held> states_;
};

Engine::Engine(Party self, EngineOptions options)
    : impl_(std::make_unique<Impl>(self, std::move(options))) {}

Engine::~Engine() = default;

void Engine::feed(const Feed& feed) { impl_->inputs().feed(feed); }

void Engine::feed_shares(const std::string& name, const Type& type, Party owner,
                         Replicated<u64> shares) {
  impl_->inputs().feed_shares(name, type, owner, std::move(shares));
}

std::map<std::string, Held> Engine::states() const { return impl_->states(); }

void Engine::set_state(const std::string& name, const Held& held) { impl_->states()[name] = held; }

Held Engine::take_state(const std::string& name) {
  return std::move(impl_->states().extract(name).mapped());
}

std::int64_t Engine::memory() const { return impl_->memory(); }

RunReport Engine::run(Transport& transport, const RunRequest& request) {
  return ending_peers_on_failure(transport, [&] { return impl_->run(transport, request); });
}

std::optional<Metadata> Engine::checkpoint(Transport& transport, const CheckpointRequest& request) {
  std::optional<LoadedCheckpoint> loaded =
      ending_peers_on_failure(transport, [&] { return impl_->checkpoint(transport, request); });
  if (!loaded) return std::nullopt;
  load_states(*this, transport, request, std::move(loaded->values));
  return loaded->metadata;
}

Ints Engine::publish(Transport& transport, const std::string& call, Party owner,
                     const Ints& numbers) {
  return ending_peers_on_failure(transport,
                                 [&] { return impl_->publish(transport, call, owner, numbers); });
}

}  // namespace mpc
