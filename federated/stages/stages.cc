#include "federated/stages/stages.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "federated/privacy/noise.h"
#include "federated/stages/padding.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/serialize.h"
#include "mpc/graph/source.h"
#include "mpc/graph/walk.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"
#include "tercet/ops.h"

namespace mpc::federated {
namespace {

// Version 1 had no precise aggregates.
constexpr std::uint32_t computation_version = 2;
constexpr std::size_t longest_name = 200;
constexpr int most_parts = 256;

using Types = std::map<std::string, Type>;

// A contributor may be a small device.
constexpr GraphLimits work_limits = [] {
  GraphLimits limits = daemon_graph_limits;
  limits.elements = std::int64_t{1} << 27;
  return limits;
}();

// \w+(/\w+)*
bool is_computation_name(const std::string& name) {
  char previous = '/';
  for (const char c : name) {
    const bool is_word =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    if (!is_word && (c != '/' || previous == '/')) return false;
    previous = c;
  }
  return previous != '/';
}

bool is_plain_text(const std::string& text) {
  return text.size() <= daemon_graph_limits.name_bytes &&
         std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; });
}

void require_formed(bool holds, const std::string& what) {
  if (!holds) throw InputError("the federated computation is malformed: " + what);
}

Program parse_stage(const std::string& bytes, const GraphLimits& limits = daemon_graph_limits) {
  return parse_graph(bytes, builtin_ops(), limits)->program();
}

// The totals before their noise are states and inputs of the same engine, so this keeps them
// secret.
void require_sources(const Program& stage, const Types& inputs, const Types& states) {
  for (const Tensor& tensor : topological_order(roots_of(stage))) {
    const Node& node = *tensor.node();
    if (node.op->source != Source::input && node.op->source != Source::state) continue;
    const Types& allowed = node.op->source == Source::input ? inputs : states;
    const auto found = allowed.find(node.name);
    require_formed(
        found != allowed.end() && found->second == node.type && owner_of(node).value_or(0) == 0,
        fmt::format("'{}' may not use {}", stage.name(), node.describe()));
  }
}

void require_wiring(const Stages& stages) {
  Types states;
  for (const auto& [state, value] : stages.initialize.updates()) {
    // A session numbers its own states after a "#".
    require_formed(state.name().find('#') == std::string::npos, "a state's name has a '#'");
    states.emplace(state.name(), state.type());
    require_sources(Program(stages.initialize.name()).reveal("", value), {}, {});
  }
  require_formed(stages.initialize.outputs().empty() && stages.prepare.updates().empty(),
                 "a stage does another's job");
  require_sources(stages.prepare, {}, states);

  Types given;
  std::int64_t words = 0;
  for (const Output& output : stages.prepare.outputs()) {
    require_formed(
        output.to.size() == all_parties.size() && output.name.starts_with(broadcast_prefix),
        "a broadcast value does not go to all three parties");
    given.emplace(output.name, broadcast_type(output.value.type()));
    words += output.value.shape().size();
  }
  if (words > most_words) {
    throw LimitError(
        fmt::format("a round broadcasts at most {} numbers, not {}", most_words, words));
  }
  for (const DataInput& input : stages.inputs) {
    require_formed(given.emplace(input.name, input.padded_type()).second &&
                       given.emplace(presence_prefix + input.name, input.presence_type()).second,
                   fmt::format("the name of the input '{}' is taken", input.name));
  }
  require_sources(stages.work, given, {});

  Types totals{{count_name, count_type(stages.max_contributors)}};
  require_formed(stages.work.outputs().size() == stages.aggregates.size(),
                 "the work does not make every aggregate");
  for (std::size_t i = 0; i < stages.aggregates.size(); ++i) {
    require_formed(stages.work.outputs()[i].value.shape() == stages.aggregates[i].type.shape,
                   "the work makes an aggregate of another shape");
    totals.emplace(aggregate_prefix + std::to_string(i), stages.total_type(i));
  }
  require_sources(stages.update, totals, states);
  const auto count = std::ranges::find(stages.update.outputs(), count_name, &Output::name);
  require_formed(
      count == stages.update.outputs().end(),
      fmt::format("the name '{}' is kept for the count; call that output otherwise", count_name));
}

}  // namespace

std::int64_t Stages::width() const {
  std::int64_t words = 0;
  for (const Aggregate& aggregate : aggregates) words += std::min(aggregate.size(), most_words + 1);
  return words;
}

std::int64_t Stages::noise_scale(std::size_t aggregate) const {
  if (rho == 0) return 0;
  return aggregates[aggregate].noise_scale(rho / static_cast<double>(aggregates.size()));
}

Bounds Stages::total_words(std::size_t aggregate) const {
  const Bounds total =
      aggregates[aggregate].words() * Bounds(1, static_cast<double>(max_contributors)) +
      within(static_cast<double>(3 * noise_reach * noise_scale(aggregate)));
  return {std::floor(total.low()), std::ceil(total.high())};
}

// Decoding rounds whole units and fractions apart, and so proves a little less.
Type Stages::total_type(std::size_t aggregate) const {
  Type type = aggregates[aggregate].type;
  const Tensor words =
      wrapping(stand_in("total", {.shape = {aggregates[aggregate].size()}, .kind = Kind::integer}));
  type.bounds =
      aggregates[aggregate].decode(words, total_words(aggregate), max_contributors).type().bounds;
  return type;
}

void Stages::require_sound() const {
  if (name.size() > longest_name || !is_computation_name(name)) {
    throw InputError(fmt::format(
        R"('{}' cannot name a federated computation: it must match \w+(/\w+)*, in up to {} bytes)",
        name.substr(0, longest_name), longest_name));
  }
  if (min_contributors < 1 || min_contributors > max_contributors ||
      max_contributors > most_contributors) {
    throw InputError(fmt::format(
        "'{}' needs 1 <= .min_contributors <= .max_contributors <= {}, and they are {} and {}",
        name, most_contributors, min_contributors, max_contributors));
  }
  if (aggregates.empty() || inputs.empty()) {
    throw InputError(fmt::format(
        "'{}' is not federated: it must use the federated_sum or federated_mean of something that "
        "comes from a contributor_input",
        name));
  }
  if (width() > most_words || std::max(aggregates.size(), inputs.size()) > most_parts) {
    throw LimitError(
        fmt::format("'{}' is too large: a contributor has at most {} inputs, and sends at most as "
                    "many aggregates, with {} numbers in all",
                    name, most_parts, most_words));
  }
  require_formed(rho == 0 || (rho >= 1e-12 && rho <= 1e4 && delta > 0 && delta < 1), "its privacy");
  for (std::size_t i = 0; i < aggregates.size(); ++i) {
    require_formed(is_plain_text(aggregates[i].name), "an aggregate's name");
    require_formed(rho == 0 || !aggregates[i].is_precise(), "an aggregate with noise is precise");
    aggregates[i].require_sound();
    if (total_words(i).magnitude() < 0x1p59) continue;
    throw LimitError(
        fmt::format("{} over {} contributors could pass 2^59 ulps: narrow its bounds, lower "
                    ".max_contributors, or use fewer fraction bits",
                    aggregates[i].name, max_contributors));
  }
}

Type count_type(std::int64_t most) {
  return {.secret = false, .kind = Kind::integer, .bounds = {1, static_cast<double>(most)}};
}

Tensor stand_in(const std::string& name, const Type& type) {
  return apply(ops::input(), {}, {{"type", type}, {"owner", std::int64_t{type.secret ? 0 : -1}}},
               name);
}

Type broadcast_type(Type type) {
  if (type.secret && type.kind == Kind::real) type.bounds = {};
  return type;
}

Graph graph_of(const Program& program) { return Graph(program, daemon_graph_limits); }

static_assert(static_cast<int>(Rows::exactly) == v1::DataInput::EXACTLY &&
              static_cast<int>(Rows::at_most) == v1::DataInput::AT_MOST &&
              static_cast<int>(Rows::first) == v1::DataInput::FIRST);

v1::DataInput encode_input(const DataInput& input) {
  v1::DataInput message;
  message.set_name(input.name);
  write_type(*message.mutable_type(), input.type);
  message.set_rows(static_cast<v1::DataInput::Rows>(input.rows));
  message.mutable_columns()->Add(input.columns.begin(), input.columns.end());
  message.set_scale(input.scale);
  if (input.dictionary) message.set_dictionary(input.dictionary->description());
  return message;
}

DataInput decode_input(const v1::DataInput& message) {
  require_formed(v1::DataInput::Rows_IsValid(message.rows()) && is_plain_text(message.name()) &&
                     std::ranges::all_of(message.columns(), is_plain_text),
                 "an input's name or columns");
  DataInput input{message.name(),
                  stand_in(message.name(), read_type(message.type())).type(),
                  static_cast<Rows>(message.rows()),
                  {message.columns().begin(), message.columns().end()},
                  message.scale()};
  const Shape& shape = input.type.shape;
  if (!input.type.secret || shape.rank() == 0 || shape.size() == 0 ||
      shape.size() > work_limits.elements) {
    throw ShapeError(
        fmt::format("contributor input '{}' has shape {}, but needs a first axis for its rows, and "
                    "from 1 to {} "
                    "elements",
                    input.name, to_string(shape), work_limits.elements));
  }
  if (message.dictionary().empty()) return input;
  require_formed(input.type.kind == Kind::integer, "a dictionary's ids are not integers");
  input.dictionary = Dictionary::from_description(message.dictionary());
  return input;
}

std::string encode_stages(const Stages& stages) {
  v1::Computation message;
  message.set_format_version(computation_version);
  message.set_name(stages.name);
  for (const DataInput& input : stages.inputs) *message.add_inputs() = encode_input(input);
  for (const Aggregate& aggregate : stages.aggregates) {
    v1::Computation::Aggregate& out = *message.add_aggregates();
    out.set_name(aggregate.name);
    write_type(*out.mutable_type(), aggregate.type);
    out.set_one_hot(aggregate.one_hot);
    out.set_clip_norm(aggregate.clip_norm);
  }
  message.set_initialize(serialize(graph_of(stages.initialize)));
  message.set_prepare(serialize(graph_of(stages.prepare)));
  message.set_work(serialize(graph_of(stages.work)));
  message.set_update(serialize(graph_of(stages.update)));
  message.set_min_contributors(stages.min_contributors);
  message.set_max_contributors(stages.max_contributors);
  message.set_rho(stages.rho);
  message.set_delta(stages.delta);
  return message.SerializeAsString();
}

Stages decode_stages(const std::string& bytes) {
  v1::Computation message;
  require_formed(message.ParseFromString(bytes), "it cannot be parsed");
  if (message.format_version() < 1 || message.format_version() > computation_version) {
    throw InputError(fmt::format(
        "the federated computation has format version {}, and this Tercet reads 1 to {}",
        message.format_version(), computation_version));
  }
  Stages stages{.name = message.name(),
                .initialize = parse_stage(message.initialize()),
                .prepare = parse_stage(message.prepare()),
                .work = parse_stage(message.work(), work_limits),
                .update = parse_stage(message.update()),
                .min_contributors = message.min_contributors(),
                .max_contributors = message.max_contributors(),
                .rho = message.rho(),
                .delta = message.delta()};
  // One past the limit is enough to be refused.
  for (int i = 0; i < std::min(message.inputs_size(), most_parts + 1); ++i)
    stages.inputs.push_back(decode_input(message.inputs(i)));
  for (int i = 0; i < std::min(message.aggregates_size(), most_parts + 1); ++i) {
    const v1::Computation::Aggregate& each = message.aggregates(i);
    stages.aggregates.push_back(
        {each.name(), read_type(each.type()), each.one_hot(), each.clip_norm()});
  }
  stages.require_sound();
  require_wiring(stages);
  require_padding_ignored_or_masked(stages);
  return stages;
}

}  // namespace mpc::federated
