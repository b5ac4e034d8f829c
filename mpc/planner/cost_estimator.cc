#include "mpc/planner/cost_estimator.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "mpc/planner/fusion.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/scheduler/scheduler.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// Discards what is sent, and receives zeros.
class NoPeers final : public Transport {
 public:
  explicit NoPeers(Party self) : self_(self) {}

  Party self() const override { return self_; }
  void send(Party /*to*/, Buffer<std::byte> frame) override { sent_ += std::ssize(frame); }
  void receive(Party /*from*/, std::span<std::byte> into) override {
    std::ranges::fill(into, std::byte{0});
  }
  void drain() override {}
  void abort(const std::string& /*reason*/) noexcept override {}

  /// The bytes sent since the last call.
  std::int64_t take_sent() { return std::exchange(sent_, 0); }

 private:
  Party self_;
  std::int64_t sent_ = 0;
};

template <Word W>
Value zero_shares(Form form, std::size_t size) {
  Buffer<W> words = filled<W>(size, 0);
  if constexpr (!std::same_as<W, u128>) {
    if (form == Form::opened) return words;
  }
  if (form == Form::additive) return Additive<W>{words};
  return Replicated<W>{words, words};
}

Value zeros(const Storage& storage, std::size_t size) {
  if (storage.form == Form::clear) return Array(std::vector<double>(size));
  if (storage.form == Form::factors) return filled(size, 0.0);
  if (storage.precise) return zero_shares<u248>(storage.form, size);
  return storage.wide ? zero_shares<u128>(storage.form, size)
                      : zero_shares<u64>(storage.form, size);
}

Task<void> discard(Task<Value> task) { co_await task; }

StepCost try_chunk(const Plan& plan, const Step& step, std::size_t count, Party self) {
  std::vector<Value> chunk;
  for (const Storage& storage : operand_storage(plan, step)) {
    chunk.push_back(zeros(storage, std::min(storage.size, count)));
  }
  const auto pool = std::make_shared<BufferPool>(BufferPool::every_block);
  const BufferPool::Scope scope(pool);
  NoPeers transport(self);
  Scheduler scheduler(transport, {aes_stream({}), aes_stream({}), aes_stream({})});
  scheduler.spawn([&](Channel channel) { return discard(step.protocol(channel, chunk)); });

  StepCost cost;
  scheduler.run([&] {
    const std::int64_t sent = transport.take_sent();
    cost.held.push_back(static_cast<std::int64_t>(pool->in_use()) + sent);
    cost.burst = std::max(cost.burst, sent);
  });
  cost.bytes = scheduler.bytes();
  return cost;
}

// What is held when the chunks start a `share` at a time, given what all of them together would
// hold in each round. A batch is then in each of the rounds, and one more has started before any
// moves on. The frames of two passes may be on their way to each peer.
std::int64_t held_when_paced(std::vector<std::int64_t> held, double share) {
  if (held.empty()) return 0;
  held.push_back(held.front());
  std::ranges::sort(held, std::greater());
  double left = 1;
  double total = 4 * max_frame_bytes;
  for (const std::int64_t round : held) {
    total += std::min(share, left) * static_cast<double>(round);
    left -= std::min(share, left);
  }
  return static_cast<std::int64_t>(total);
}

}  // namespace

void CostEstimator::spend(std::size_t elements) {
  elements_ += elements;
  if (elements_ > most_elements_) {
    throw LimitError(
        "the program has too many different steps to forecast its cost: split it into smaller "
        "programs");
  }
}

StepCost CostEstimator::chunk(const Step& step, std::size_t count, Party self) {
  // The name of an opening leaves out its recipients. There is one for each output, and it is
  // cheap.
  if (step.phase == Phase::opening) return try_chunk(*plan_, step, count, self);

  std::string key = fmt::format("{}: {} at {}", step.name, count, self.number());
  for (const Storage& storage : operand_storage(*plan_, step)) {
    key += fmt::format(", {} {} {} {}", std::min(storage.size, count),
                       static_cast<int>(storage.form), storage.wide, storage.precise);
  }
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  constexpr std::size_t setting_up = 512;  // Takes about as long as so many elements.
  spend(count + setting_up);
  return known_[key] = try_chunk(*plan_, step, count, self);
}

std::size_t CostEstimator::element_bytes(const Step& step) {
  const bool may_be_paced = step.result.size > chunks_in(0) * chunk_elements;
  if (!step.protocol || step.movement || step.phase == Phase::opening || !may_be_paced) return 0;
  constexpr std::size_t sample = 64;
  return static_cast<std::size_t>(chunk(step, sample, 0).bytes) / sample;
}

StepCost CostEstimator::estimate(const Step& step, std::size_t in_flight) {
  StepCost level = in_chunks(step, in_flight);
  if (!step.movement) return level;
  // A party holds about as much as the three send to shuffle, and the same again in indices and
  // differences.
  const Movement& movement = *step.movement;
  StepCost whole{movement.bytes + movement.levels * level.bytes,
                 std::vector<std::int64_t>(movement.rounds, 2 * movement.bytes), level.burst};
  for (int i = 0; i < movement.levels; ++i) {
    for (const std::int64_t held : level.held) whole.held.push_back(held + 2 * movement.bytes);
  }
  spend(16 * whole.held.size());  // A schedule keeps several words for each round.
  return whole;
}

StepCost CostEstimator::in_chunks(const Step& step, std::size_t in_flight) {
  StepCost whole;
  if (!step.protocol) return whole;
  const auto add = [&](std::size_t count, std::size_t chunks, Party self) {
    if (chunks == 0) return;
    const StepCost one = chunk(step, count, self);
    const auto times = static_cast<std::int64_t>(chunks);
    whole.bytes += times * one.bytes;
    whole.burst += times * one.burst;
    whole.held.resize(std::max(whole.held.size(), one.held.size()));
    for (std::size_t i = 0; i < one.held.size(); ++i) whole.held[i] += times * one.held[i];
  };

  // Chunks take turns to deal, so a party has each role, and its scratch, in a third of them.
  const std::size_t size = step.movement ? operand_storage(*plan_, step)[0].size : step.result.size;
  const std::size_t full = size / chunk_elements;
  for (const Party party : all_parties) add(chunk_elements, (full + party.number()) / 3, party);
  if (size % chunk_elements > 0 || size == 0) add(size % chunk_elements, 1, 1);

  const std::size_t batch = chunks_in(in_flight, step.element_bytes) * chunk_elements;
  if (size > batch) {
    const double share = static_cast<double>(batch) / static_cast<double>(size);
    std::ranges::fill(whole.held, held_when_paced(whole.held, share));
    whole.burst = static_cast<std::int64_t>(share * static_cast<double>(whole.bytes) / 3);
  }
  return whole;
}

}  // namespace mpc
