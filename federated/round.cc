#include "federated/round.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "federated/privacy/noise.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc::federated {

Round::Round(Session& session, const Stages& stages, const Forms& forms)
    : session_(session), stages_(stages), forms_(forms) {
  run(forms_.map_reduce.zero);
}

// A daemon is one party, and yet has a caller.
Results Round::run(const Program& program) {
  Results results = session_.impl().run(session_.impl().states().prepare(program));
  cost_ += results.cost();
  return results;
}

Broadcast Round::broadcast() {
  Broadcast values;
  const Results results = run(forms_.map_reduce.prepare);
  for (const Output& output : stages_.prepare.outputs())
    values.emplace(output.name, results.at(output.name));
  return values;
}

void Round::add(const std::function<void(Party, std::span<std::int64_t>)>& part) {
  const std::int64_t width = stages_.width();
  for (const Party party : all_parties) {
    if (!session_.owns(party)) continue;
    Words& words = batch_[party.number()];
    words.resize(forms_.batch * width);
    part(party, std::span(words).subspan(waiting_ * width, width));
  }
  if (++waiting_ == forms_.batch) flush();
}

void Round::flush() {
  if (waiting_ == 0) return;
  for (const Party party : all_parties) {
    if (!session_.owns(party)) continue;
    const Tensor& input = forms_.uploads[party.number()];
    session_.feed(input, Array(input.shape(), std::exchange(batch_[party.number()], {})));
  }
  const Array bits = run(forms_.map_reduce.accumulate).at(validity_name);
  const std::int64_t valid = std::ranges::count(bits.integers().first(waiting_), 1);
  valid_ += valid;
  dropped_ += std::exchange(waiting_, 0) - valid;
}

void Round::require_valid(std::int64_t least) const {
  if (valid_ >= least) return;
  throw PolicyError(fmt::format(
      "this round of '{}' had {} valid contribution(s) and {} invalid, and needs {}; nothing was "
      "released, and its state is as it was",
      stages_.name, valid_, dropped_, least));
}

void Round::merge(const std::array<Words, 3>& partials) {
  for (const Party party : all_parties) {
    if (session_.owns(party))
      session_.feed(forms_.partials[party.number()], Array(partials[party.number()]));
  }
  run(forms_.map_reduce.merge);
}

// An owner whose data is refused publishes -1, so that the others do not wait for it.
void Round::stream(const std::function<std::int64_t(Party, Words&)>& fold) {
  std::array<Words, 3> partials;
  std::array<std::int64_t, 3> blocks{};
  std::exception_ptr refusal;
  for (const Party party : all_parties) {
    if (!session_.owns(party) || refusal) continue;
    partials[party.number()].resize(stages_.width());
    try {
      blocks[party.number()] = fold(party, partials[party.number()]);
    } catch (const Error&) {
      refusal = std::current_exception();
      blocks[party.number()] = -1;
    }
  }
  for (const Party party : all_parties) {
    std::int64_t& count = blocks[party.number()];
    count = session_.impl().publish("a federated round", party, count);
  }
  if (refusal) std::rethrow_exception(refusal);
  for (const Party party : all_parties) {
    if (blocks[party.number()] < 0) {
      throw InputError(
          fmt::format("the data of party {} was refused; its own error says why", party.number()));
    }
    valid_ += blocks[party.number()];
  }
  if (valid_ > stages_.max_contributors) {
    throw LimitError(
        fmt::format("the streams have {} blocks, and '{}' takes {}; raise .max_contributors, or "
                    "the inputs' rows",
                    valid_, stages_.name, stages_.max_contributors));
  }
  merge(partials);
}

Results Round::release() {
  require_valid(stages_.min_contributors);
  if (stages_.rho > 0) {
    std::array<Words, 3> noise;
    for (const Party party : all_parties) {
      if (!session_.owns(party)) continue;
      const std::unique_ptr<RandomStream> random = session_.impl().own_randomness();
      noise[party.number()].resize(stages_.width());
      std::span<std::int64_t> rest = noise[party.number()];
      for (std::size_t i = 0; i < stages_.aggregates.size(); ++i) {
        draw_discrete_gaussians(*random, stages_.noise_scale(i),
                                rest.first(stages_.aggregates[i].size()));
        rest = rest.subspan(stages_.aggregates[i].size());
      }
    }
    merge(noise);
  }
  run(forms_.map_reduce.report);
  session_.feed(forms_.count, Array(valid_));
  const Results results = run(forms_.map_reduce.update);
  std::map<std::string, Array> values;
  for (const Output& output : forms_.map_reduce.update.outputs()) {
    if (results.has(output.name)) values.emplace(output.name, results.at(output.name));
  }
  return {std::move(values), cost_};
}

void require_suitable(const Stages& stages, bool streams) {
  if (streams && stages.rho > 0) {
    throw InputError(fmt::format(
        "'{}' has .privacy, which protects contributors and not the rows of a stream; leave it out",
        stages.name));
  }
  // What a party has seen cannot be taken back if the round must be done again.
  for (const Output& output : stages.update.outputs()) {
    if (streams || output.to.empty()) continue;
    throw InputError(
        fmt::format("'{}' reveals '{}' to a party, but a round of contributors reveals only to its "
                    "caller; leave "
                    "out .to",
                    stages.name, output.name));
  }
}

}  // namespace mpc::federated
