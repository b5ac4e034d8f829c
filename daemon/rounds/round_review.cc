#include "daemon/rounds/round_review.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "daemon/consent/script_review.h"
#include "federated/privacy/accounting.h"
#include "federated/round.h"
#include "mpc/cluster/config_values.h"
#include "mpc/core/hex.h"

namespace mpc::daemon {
namespace {

using federated::Stages;

constexpr std::int64_t longest_round = 30 * 86'400;
constexpr int most_streams = 128;

std::string describe_input(const federated::DataInput& input) {
  return fmt::format(
      "'{}' ({}{}{}{})", input.name, to_string(input.type),
      input.columns.empty() ? "" : fmt::format(", columns {}", fmt::join(input.columns, ", ")),
      input.scale == 1 ? "" : fmt::format(", times {}", input.scale),
      input.dictionary ? ", through a dictionary, which --full lists" : "");
}

void list_dictionary(const std::string& input, const Dictionary& dictionary,
                     std::vector<std::string>& lines) {
  lines.push_back(fmt::format("Dictionary of '{}'", input));
  // The special ids come first, and may be many.
  std::int64_t id = dictionary.size();
  while (!dictionary.reverse_lookup(id - 1).empty()) --id;
  for (; id < dictionary.size(); ++id)
    lines.push_back(
        fmt::format("  {} = '{}'{}", id, dictionary.reverse_lookup(id),
                    dictionary.is_blocked(id) ? ", which is blocked, and counts as unknown" : ""));
}

std::string describe_aggregate(const Stages& stages, std::size_t index) {
  const federated::Aggregate& aggregate = stages.aggregates[index];
  std::string line = fmt::format("Adds up, as '{}{}', a {} from each", federated::aggregate_prefix,
                                 index, to_string(aggregate.type));
  if (aggregate.one_hot) line += ", one-hot";
  if (aggregate.clip_norm > 0) line += fmt::format(", of norm at most {:.6g}", aggregate.clip_norm);
  if (stages.rho == 0) return line;
  const double deviation = std::sqrt(3.0) * static_cast<double>(stages.noise_scale(index));
  return fmt::format("{}, and noise of standard deviation {:.4g}", line,
                     std::ldexp(deviation, -aggregate.type.fraction_bits));
}

void review_contributors(const v1::Round& round, const Stages& stages, Review& review) {
  require_name(round.population());
  if (round.seconds() < 1 || round.seconds() > longest_round)
    throw LimitError("a round's deadline is from 1 second to 30 days");
  if (round.target() != 0 &&
      (round.target() < stages.min_contributors || round.target() > stages.max_contributors)) {
    throw InputError(fmt::format("the .target of '{}' must be from {} to {} contributors",
                                 stages.name, stages.min_contributors, stages.max_contributors));
  }
  review.lines.push_back(
      fmt::format("Takes contributions from the population '{}' for {} s{}, and releases nothing "
                  "unless {} are valid, and as many as each operator's min_contributors",
                  round.population(), round.seconds(),
                  round.target() == 0 ? "" : fmt::format(" or until it has {}", round.target()),
                  stages.min_contributors));
  review.lines.push_back(
      stages.rho == 0
          ? "Adds NO NOISE: the totals are exact"
          : fmt::format("Spends epsilon {:.4g} at delta {} (rho {:.4g}) of their privacy",
                        federated::epsilon_of(stages.rho, stages.delta), stages.delta, stages.rho));
  review.openings.emplace_back(
      "Reveals to all three parties: who checked in, with what eligibility weights; who took part; "
      "and whose contribution was invalid");
}

void review_streams(const v1::Work& work, Review& review) {
  if (work.round().streams_size() > most_streams)
    throw LimitError(fmt::format("a round has at most {} streams", most_streams));
  for (const v1::Round::Stream& stream : work.round().streams()) {
    for (const v1::Round::Stream::Dataset& dataset : stream.datasets()) {
      const v1::Source& source = source_named(work, dataset.name(), false);
      if (source.kind() != v1::Source::FILE || source.party() != stream.owner()) {
        throw InputError(
            fmt::format("'{}' is not a file of party {}, and a stream reads only its owner's files",
                        dataset.name(), stream.owner()));
      }
      review.lines.push_back(fmt::format(
          "Streams '{}' into {}{}{}, with each block of rows as one contributor", dataset.name(),
          dataset.input().empty() ? "the inputs" : "'" + dataset.input() + "'",
          dataset.columns().empty()
              ? ""
              : fmt::format(", columns {}", fmt::join(dataset.columns(), ", ")),
          dataset.scale() == 1 ? "" : fmt::format(", times {}", dataset.scale())));
    }
  }
  review.openings.emplace_back("Reveals to all three parties: each one's number of blocks");
}

}  // namespace

std::string state_model_of(const Stages& stages) {
  std::string name = "federated." + stages.name;
  std::ranges::replace(name, '/', '.');
  if (name.size() <= 64) return name;
  const Digest digest = Hasher("tercet.v1 state model").text(name).finish();
  return name.substr(0, 47) + "-" + to_hex(std::span(digest).first(8));
}

Review review_round(const v1::Work& work, const std::string& client,
                    const analytics::PartyNames& names, bool with_listing) {
  const Stages stages = federated::decode_stages(work.round().computation());
  const bool streams = !work.round().streams().empty();
  federated::require_suitable(stages, streams);
  Review review{.title = fmt::format("runs a round of '{}'", stages.name),
                .task = stages.name,
                .rho = stages.rho};
  streams ? review_streams(work, review) : review_contributors(work.round(), stages, review);
  for (const federated::DataInput& input : stages.inputs)
    review.lines.push_back("Has each contributor compute on " + describe_input(input));
  for (std::size_t i = 0; i < stages.aggregates.size(); ++i)
    review.lines.push_back(describe_aggregate(stages, i));
  if (!stages.initialize.updates().empty()) {
    review.stores.push_back(state_model_of(stages));
    review.lines.push_back(
        fmt::format("Keeps its state as shares in the model '{}', which it takes only from its own "
                    "earlier rounds",
                    state_model_of(stages)));
  }
  for (const Output& output : stages.prepare.outputs()) {
    review.openings.push_back(
        fmt::format("Reveals to all three parties and every contributor: '{}', a {} from {}",
                    output.name, to_string(output.value.type()), output.value.node()->describe()));
  }

  // Batches, states and the offer are each held in a few forms, and a stream's work in the clear.
  double memory = 6 * static_cast<double>(work.round().computation().size()) + (16 << 20);
  const Graph contributors_work = federated::graph_of(stages.work);
  for (const Tensor& tensor : contributors_work.nodes())
    memory += streams ? 16 * static_cast<double>(tensor.shape().size()) : 0;
  for (const Update& update : stages.initialize.updates())
    memory += 96 * static_cast<double>(update.state.shape().size());
  for (const Output& output : stages.update.outputs())
    memory += 48 * static_cast<double>(output.value.shape().size());
  memory += 256 * static_cast<double>(stages.width());
  std::int64_t working = 0;
  bool sorts = false;
  const std::vector<Graph> graphs = federated::proven_graphs(stages);
  for (const Graph& graph : graphs) {
    const CostForecast forecast = forecast_of(graph);
    working = std::max(working, forecast.working_memory);
    sorts = sorts || forecast.sorts;
  }
  review.memory =
      static_cast<std::int64_t>(std::min(memory + static_cast<double>(working), 0x1p62));

  const Graph update = federated::graph_of(stages.update);
  std::ranges::copy(openings_of(update, {.sorts = sorts}, client, names, true),
                    std::back_inserter(review.openings));
  review.openings.push_back(
      fmt::format("Reveals to {}: the number of valid contributions", parties_and(client)));
  if (streams) {
    review.openings.push_back(
        fmt::format("Reveals to {}: whose dataset was refused, if any", parties_and(client)));
  }
  review.lines.insert(review.lines.end(), review.openings.begin(), review.openings.end());
  for (const Program* program :
       {&stages.initialize, &stages.prepare, &stages.work, &stages.update}) {
    if (!with_listing || (program->outputs().empty() && program->updates().empty())) continue;
    if (program == &stages.work) {
      review.listing.emplace_back(
          "Each contributor runs the next program in the clear on its own data, whichever owner "
          "that names. What it reveals leaves the contributor only as shares");
    }
    list_ops(federated::graph_of(*program), review.listing);
  }
  for (const federated::DataInput& input : stages.inputs) {
    if (with_listing && input.dictionary)
      list_dictionary(input.name, *input.dictionary, review.listing);
  }
  return review;
}

}  // namespace mpc::daemon
