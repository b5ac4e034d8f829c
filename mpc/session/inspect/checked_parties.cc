#include "mpc/session/inspect/checked_parties.h"

#include <fmt/format.h>

#include <string>
#include <unordered_map>
#include <utility>

#include "mpc/engine/state_table.h"
#include "mpc/graph/op_def.h"
#include "mpc/session/inspect/interpreter.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc {
namespace {

// A run in two parts. The first reveals every node, under its position, and keeps the updates in
// states of its own. The second moves them into place. The first meets the coins in the original's
// order, and so draws the same values.
struct Probe {
  explicit Probe(const Graph& graph)
      : look(graph.program().name()), commit(graph.program().name()) {
    for (const auto& [state, value] : graph.program().updates()) {
      const Tensor pending = named_state(state.name() + "#pending", state.type());
      look.update(pending, value);
      commit.update(state, pending);
    }
    const std::vector<std::size_t> reads = count_reads(graph);
    for (std::size_t i = 0; i < reads.size(); ++i) {
      if (reads[i] > 0) look.reveal(std::to_string(i), graph.nodes()[i]);
    }
  }

  Program look;
  Program commit;
};

// The profile of a probe, in the accounts of the graph that it was made from.
std::vector<Cost> original_profile(const Graph& graph, const Graph& look,
                                   const std::vector<Cost>& measured) {
  std::unordered_map<const Node*, std::size_t> pending;
  for (const Update& update : look.program().updates()) {
    const Tensor& state = graph.program().updates()[pending.size()].state;
    pending.emplace(update.state.node().get(), graph.index(state));
  }
  std::vector<Cost> costs(graph.nodes().size());
  for (const Tensor& tensor : look.nodes()) {
    const auto found = pending.find(tensor.node().get());
    costs[found != pending.end() ? found->second : graph.index(tensor)] +=
        measured[look.index(tensor)];
  }
  costs.insert(costs.end(), measured.begin() + std::ssize(look.nodes()), measured.end());
  return costs;
}

std::string element_text(const Array& values, std::int64_t position) {
  return values.kind() == Kind::real ? fmt::format("{:.9g}", values.reals()[position])
                                     : std::to_string(values.integers()[position]);
}

[[noreturn]] void refuse_stray(const Graph& graph, const Tensor& tensor, std::int64_t position,
                               const Array& secure, const Array& shadow) {
  throw RangeError(fmt::format(
      "{} (op {} of program '{}') strays: element {} is {}, but {} in double precision. Give it or "
      "its operands more fraction bits, rescale them, or raise the tolerance",
      tensor.node()->describe(), graph.index(tensor), graph.program().name(),
      to_string(index_of(tensor.shape(), position)), element_text(secure, position),
      element_text(shadow, position)));
}

class CheckedParties final : public Parties {
 public:
  CheckedParties(std::unique_ptr<Parties> secure, const Tolerance& tolerance)
      : secure_(std::move(secure)), tolerance_(tolerance) {}

  std::optional<Party> self() const override { return std::nullopt; }
  TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) override {
    return secure_->inspect(owner, path, format);
  }
  void feed(Party party, const Feed& feed) override {
    secure_->feed(party, feed);
    shadow_.feed(party, feed);
  }

  std::vector<RunReport> run(const RunRequest& request) override {
    const Graph& graph = *request.graph;
    const Probe probe(graph);
    shadow_.release(request.release);
    RunRequest look = request;
    look.graph = std::make_shared<const Graph>(probe.look);
    look.release.insert(look.release.end(), pending_.begin(), pending_.end());
    pending_.clear();
    for (const Update& update : probe.look.updates()) pending_.push_back(update.state.name());

    RunReport report = combine(*look.graph, secure_->run(look));
    const std::map<std::string, Array> seen = std::exchange(report.opened, {});
    const auto secure_value = [&](const Tensor& tensor) {
      return seen.at(std::to_string(graph.index(tensor)));
    };
    shadow_.run(request, [&](const Tensor& tensor, std::span<const Array> operands, Array value) {
      // No key that the shadow has can foretell these.
      if (tensor.node()->op->source == Source::hidden_ranks) return secure_value(tensor);
      std::vector<Array> secure_operands;
      for (const Tensor& input : tensor.node()->inputs) {
        secure_operands.push_back(secure_value(input));
      }
      const Array got = secure_value(tensor);
      value = follow_ties(*tensor.node(), {secure_operands, operands}, value);
      if (const std::optional<std::int64_t> position = first_stray(got, value, tolerance_)) {
        refuse_stray(graph, tensor, *position, got, value);
      }
      return value;
    });

    if (!pending_.empty()) secure_->run({std::make_shared<const Graph>(probe.commit), {}});
    for (const Output& output : graph.program().outputs()) {
      report.opened.emplace(output.name, secure_value(output.value));
    }
    if (request.profile) report.profile = original_profile(graph, *look.graph, report.profile);
    return {report};
  }

  // The shadow of a loaded state starts again from the value that its shares hold.
  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    std::optional<Metadata> loaded = secure_->checkpoint(request);
    if (!loaded || request.entries.empty()) return loaded;
    Program look("load");
    for (const auto& [name, state, type] : request.entries)
      look.reveal(name, named_state(state, type));
    const auto graph = std::make_shared<const Graph>(look);
    const RunReport report = combine(*graph, secure_->run({graph, {}}));
    for (const auto& [name, state, type] : request.entries) {
      shadow_.assign(state, type, report.opened.at(name));
    }
    return loaded;
  }

 private:
  std::unique_ptr<Parties> secure_;
  Tolerance tolerance_;
  Interpreter shadow_;
  /// The states of the last probe, which the next run releases.
  std::vector<std::string> pending_;
};

}  // namespace

std::unique_ptr<Parties> checked_parties(std::unique_ptr<Parties> secure,
                                         const Tolerance& tolerance) {
  for (const double part : {tolerance.absolute, tolerance.relative}) {
    if (part >= 0) continue;
    throw InputError(fmt::format("check mode cannot have a tolerance of {}: use 0 or more", part));
  }
  return std::make_unique<CheckedParties>(std::move(secure), tolerance);
}

}  // namespace mpc
