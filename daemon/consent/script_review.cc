#include "daemon/consent/script_review.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "client/bundle.h"
#include "daemon/datasets/datasets.h"
#include "daemon/server/caller.h"
#include "mpc/core/precise.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/serialize.h"
#include "mpc/graph/source.h"
#include "mpc/session/inspect/explain_graph.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {
namespace {

// Of one job, so that checking it ends soon.
constexpr std::size_t most_programs = 256;

std::string shown(const Array& values, std::size_t most = SIZE_MAX) {
  const std::vector<double> all = values.values();
  return fmt::format("[{}{}]", fmt::join(std::span(all).first(std::min(all.size(), most)), ", "),
                     all.size() > most ? fmt::format(", and {} more", all.size() - most) : "");
}

struct ShowAttribute {
  std::string operator()(const Ints& value) const {
    return fmt::format("[{}]", fmt::join(value, ", "));
  }
  std::string operator()(const Array& value) const { return shown(value); }
  std::string operator()(const Type& value) const { return to_string(value); }
  std::string operator()(const auto& value) const { return fmt::format("{}", value); }
};

class ScriptReviewer {
 public:
  ScriptReviewer(const v1::Work& work, ScriptUse use, const std::string& client,
                 const analytics::PartyNames& names, bool with_listing)
      : work_(work),
        attached_(use == ScriptUse::session),
        client_(client),
        names_(names),
        with_listing_(with_listing) {}

  Review run() {
    const v1::Script& script = attached_ ? work_.session() : work_.script();
    if (script.actions_size() > most_actions) {
      throw LimitError(fmt::format(
          "a job has at most {} actions; run one program many times instead", most_actions));
    }
    review_.title = fmt::format("runs programs under the name '{}'", script.name().substr(0, 200));
    if (attached_) {
      review_.title = "runs programs in an attached session";
      say("In a session the client may do the following in any order. Each run that reveals an "
          "output spends a run of the approval, and the rest may be repeated freely");
    }
    for (const v1::Script::Action& action : script.actions()) {
      if (attached_ && action.has_feed() && !read_type(action.feed().type()).secret) {
        say(describe_public_feed(action));
      } else if (action.has_feed()) {
        feed(action.feed());
      } else if (action.has_public_feed()) {
        feed_public(action);
      } else if (action.has_checkpoint()) {
        checkpoint(read_checkpoint(action.checkpoint()));
      } else {
        run(planned(action.run().graph()), action.run().times());
      }
    }
    if (!attached_ && results_ > static_cast<double>(most_result_bytes)) {
      throw LimitError(fmt::format(
          "the job's outputs would take {:.0f} MB, and the limit is {} MB; reveal less often",
          results_ / 1e6, most_result_bytes / 1'000'000));
    }
    double memory = working_ + results_;
    for (const auto& [name, bytes] : kept_) memory += bytes;
    review_.memory = static_cast<std::int64_t>(std::min(memory, 0x1p62));
    return std::move(review_);
  }

 private:
  struct Planned {
    std::shared_ptr<const Graph> graph;
    CostForecast forecast;
  };

  void say(const std::string& line) { review_.lines.push_back(line); }

  // A state is copied for a snapshot, and an input is held in the clear and encoded while it is
  // shared.
  void keep(const std::string& name, const Type& type) {
    kept_[name] = (type.secret ? 48 : 24) * static_cast<double>(stored_words(type));
  }

  void feed(const v1::Request::Feed& message) {
    const Type type = read_type(message.type());
    const std::string input = fmt::format("'{}' ({})", message.name(), to_string(type));
    if (!type.secret || (!message.has_columns() && !attached_)) {
      throw InputError(fmt::format("in a job, input {} must be secret and take a dataset", input));
    }
    fed_[message.name()] = type;
    if (!message.has_columns()) {
      say(fmt::format("Feeds {} with secret values of the client's own", input));
      return;
    }
    const ColumnSource source = decode_columns(message.columns());
    require_plain_feed(source);
    source_named(work_, source.path, false);
    say(fmt::format(
        "Feeds {} with {}'{}'{}{}{}{}", input, words_for(source.form), source.path,
        source.columns.empty() ? "" : fmt::format(", columns {}", fmt::join(source.columns, ", ")),
        source.centered ? ", centred" : "",
        source.allows_missing && source.form == ColumnForm::values ? ", with 0 for a gap" : "",
        source.scale == 1 ? "" : fmt::format(", times {}", source.scale)));
  }

  void feed_public(const v1::Script::Action& action) {
    const v1::Bundle::Entry& entry = action.public_feed();
    const Type type = read_type(entry.type());
    if (type.secret) throw InputError(fmt::format("input '{}' is not public", entry.name()));
    fed_[entry.name()] = type;
    say(describe_public_feed(action));
    if (with_listing_) review_.listing.push_back(describe_public_feed(action, SIZE_MAX));
  }

  void checkpoint(const CheckpointRequest& request) {
    const bool saves = request.action == CheckpointRequest::Action::save;
    require_plain_name(request.folder, "a model");
    if (saves) review_.stores.push_back(request.folder);
    if (!saves && !attached_ && std::ranges::count(review_.stores, request.folder) > 0) {
      throw InputError(
          fmt::format("the job loads '{}' after saving it, but a model is stored only as its job "
                      "ends; load it in another job",
                      request.folder));
    }
    if (!saves) source_named(work_, request.folder, true);
    std::vector<std::string> pairs;
    for (const auto& [name, state, type] : request.entries) {
      pairs.push_back(fmt::format("'{}' as '{}'", saves ? state : name, saves ? name : state));
      keep("state " + state, type);
    }
    if (saves) {
      say(
          fmt::format("Stores the model '{}' as shares, in place of any of that name that is this "
                      "client's: {}",
                      request.folder, fmt::join(pairs, ", ")));
      say("  Reveals to every client of the daemons: those names and types");
      say("  Reveals to all three parties: the metadata that this client gives");
      return;
    }
    say(pairs.empty()
            ? fmt::format("Looks up the model '{}'", request.folder)
            : fmt::format("Loads from the model '{}': {}", request.folder, fmt::join(pairs, ", ")));
    if (attached_) {
      say(fmt::format("  Reveals to the client '{}': the model's metadata, such as its categories",
                      client_));
    }
  }

  const Planned& planned(std::string_view bytes) {
    if (const auto found = programs_.find(bytes); found != programs_.end()) return found->second;
    const std::shared_ptr<const Graph> graph = parse_client_graph(std::string(bytes));
    ops_ += graph->nodes().size();
    if (programs_.size() == most_programs || ops_ > 2 * daemon_graph_limits.nodes) {
      throw LimitError(
          fmt::format("a job has at most {} different programs, with {} ops in all; use public "
                      "inputs for what changes",
                      most_programs, 2 * daemon_graph_limits.nodes));
    }
    if (with_listing_) list_ops(*graph, review_.listing);
    return programs_.emplace(bytes, Planned{graph, forecast_of(*graph)}).first->second;
  }

  void run(const Planned& program, std::int64_t times) {
    const Graph& graph = *program.graph;
    const std::string& name = graph.program().name();
    if (times < 1 || times > most_times) {
      throw LimitError(fmt::format("program '{}' must run from 1 to {} times", name, most_times));
    }
    std::vector<std::string> reads;
    for (const Tensor& tensor : graph.nodes()) {
      const Source source = tensor.node()->op->source;
      if (source == Source::state) keep("state " + tensor.name(), tensor.type());
    }
    for (const Tensor& input : graph.inputs()) {
      const auto fed = fed_.find(input.name());
      if (!attached_ && (fed == fed_.end() || fed->second != input.type())) {
        refuse_unfed(graph, *input.node(), "the job");
      }
      keep("input " + input.name(), input.type());
      reads.push_back(fmt::format("'{}' ({})", input.name(), to_string(input.type())));
    }
    const CostForecast& forecast = program.forecast;
    working_ = std::max(working_, static_cast<double>(forecast.working_memory));
    say(fmt::format("Runs '{}'{}: {} ops, {}{} rounds and {} bytes a run{}{}", name,
                    times == 1 ? "" : fmt::format(" {} times", times), graph.nodes().size(),
                    forecast.sorts ? "at most " : "", forecast.fast.rounds, forecast.fast.bytes,
                    reads.empty() ? "" : ", on ", fmt::join(reads, ", ")));
    for (const Output& output : graph.program().outputs()) {
      results_ += static_cast<double>(times) *
                  (128 + 16 * static_cast<double>(output.value.shape().size()));
    }
    for (const std::string& opening : openings_of(graph, forecast, client_, names_))
      say("  " + opening);
  }

  const v1::Work& work_;
  bool attached_;
  const std::string& client_;
  const analytics::PartyNames& names_;
  bool with_listing_;
  Review review_{};
  std::map<std::string_view, Planned> programs_;
  std::size_t ops_ = 0;
  std::map<std::string, Type> fed_;
  // Doubles, which no program can make overflow.
  std::map<std::string, double> kept_;
  double working_ = 0;
  double results_ = 0;
};

}  // namespace

std::string describe_public_feed(const v1::Script::Action& action, std::size_t most) {
  if (action.has_feed()) {
    return fmt::format(
        "Feeds the public '{}' with batches of {} different row(s), which the daemons draw or take "
        "in order. The client decides when to stop, so a result may rest on one batch alone",
        action.feed().name(), read_type(action.feed().type()).shape.size());
  }
  return fmt::format("Feeds the public '{}' with {}", action.public_feed().name(),
                     shown(std::get<Array>(unpack(action.public_feed()).value), most));
}

void list_ops(const Graph& graph, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("Program '{}'", graph.program().name()));
  for (const Tensor& tensor : graph.nodes()) {
    const Node& node = *tensor.node();
    std::vector<std::string> arguments;
    arguments.reserve(node.inputs.size());
    for (const Tensor& input : node.inputs)
      arguments.push_back(fmt::format("%{}", graph.index(input)));
    for (const auto& [key, value] : node.attributes) {
      if (value == *node.op->default_of(key) || std::holds_alternative<Type>(value)) continue;
      arguments.push_back(fmt::format("{} = {}", key, std::visit(ShowAttribute(), value)));
    }
    lines.push_back(fmt::format("  %{} = {}({}): {}", graph.index(tensor), node.describe(),
                                fmt::join(arguments, ", "), to_string(node.type)));
  }
  for (const auto& [state, value] : graph.program().updates()) {
    lines.push_back(fmt::format("  store %{} in '{}'", graph.index(value), state.name()));
  }
  for (const Output& output : graph.program().outputs()) {
    lines.push_back(fmt::format("  reveal %{} as '{}'", graph.index(output.value), output.name));
  }
}

Review review_script(const v1::Work& work, ScriptUse use, const std::string& client,
                     const analytics::PartyNames& names, bool with_listing) {
  return ScriptReviewer(work, use, client, names, with_listing).run();
}

std::vector<std::string> openings_of(const Graph& graph, const CostForecast& forecast,
                                     const std::string& client, const analytics::PartyNames& names,
                                     bool inputs_are_totals) {
  const std::string everyone = parties_and(client);
  std::vector<std::string> lines;
  for (const Output& output : graph.program().outputs()) {
    std::vector<std::string> whom;
    whom.reserve(output.to.size());
    for (const Party party : output.to) whom.push_back(analytics::describe(party, names));
    if (!output.value.type().secret) whom = {everyone};
    if (whom.empty()) whom = {fmt::format("the client '{}'", client)};
    const Source source = output.value.node()->op->source;
    const bool is_raw =
        output.value.type().secret && (source == Source::input || source == Source::state);
    std::string origin =
        is_raw ? fmt::format("that is EVERY VALUE of the {} '{}'",
                             source == Source::input ? "input" : "state", output.value.name())
               : "from " + output.value.node()->describe();
    if (inputs_are_totals && is_raw && source == Source::input)
      origin = fmt::format("that is the total '{}'", output.value.name());
    lines.push_back(fmt::format("Reveals to {}: '{}', a {} {}", fmt::join(whom, " and "),
                                output.name, to_string(output.value.type()), origin));
  }
  if (forecast.sorts) lines.push_back(fmt::format("Reveals to {}: {}", everyone, sort_opening));
  if (forecast.has_verdict) {
    lines.push_back(fmt::format(
        "Reveals to {}: whether the range guard tripped, and which range check failed first",
        everyone));
  }
  return lines;
}

}  // namespace mpc::daemon
