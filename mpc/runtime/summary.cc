#include "mpc/runtime/summary.h"

#include <fmt/format.h>

#include "mpc/core/hex.h"
#include "mpc/graph/source.h"

namespace mpc {
namespace {

std::string fingerprint(const Digest& digest) { return to_hex(std::span(digest).first(4)); }

std::string recipients_of(const Output& output) {
  Ints numbers;
  for (const Party party : output.to) numbers.push_back(party.number());
  return numbers.empty() ? "the caller" : "parties " + to_string(numbers);
}

std::string supplier(const Node& input, const Inputs& inputs) {
  if (const std::optional<Party> owner = owner_of(input)) {
    return fmt::format("from party {}", owner->number());
  }
  const Digest digest = inputs.public_digest(input);
  return digest == Digest{} ? "without having fed it"
                            : "with values of digest " + fingerprint(digest);
}

std::string settings(const Node& node) {
  std::string text;
  for (const auto& [key, value] : node.attributes) {
    if (const auto* real = std::get_if<double>(&value)) text += fmt::format(", {} {}", key, *real);
    if (const auto* integer = std::get_if<std::int64_t>(&value))
      text += fmt::format(", {} {}", key, *integer);
    if (const auto* list = std::get_if<Ints>(&value))
      text += fmt::format(", {} {}", key, to_string(*list));
  }
  return text;
}

}  // namespace

std::vector<std::string> summarize(const Graph& graph, const Inputs& inputs) {
  const Program& program = graph.program();
  std::vector<std::string> lines{fmt::format("runs program '{}'", program.name())};
  for (const Output& output : program.outputs()) {
    lines.push_back(fmt::format("reveals '{}' to {}", output.name, recipients_of(output)));
  }
  lines.emplace_back("reveals nothing more");
  for (const Update& update : program.updates()) {
    lines.push_back(fmt::format("updates '{}'", update.state.name()));
  }
  lines.emplace_back("updates nothing more");
  for (const Tensor& input : graph.inputs()) {
    lines.push_back(fmt::format("reads '{}' ({}) {}", input.name(), to_string(input.type()),
                                supplier(*input.node(), inputs)));
  }
  lines.emplace_back("reads nothing more");
  for (const Tensor& tensor : graph.nodes()) {
    lines.push_back(fmt::format("computes {} ({}{})", tensor.node()->describe(),
                                to_string(tensor.type()), settings(*tensor.node())));
  }
  lines.push_back(
      fmt::format("has constants and operands of digest {}", fingerprint(graph.digest())));
  return lines;
}

}  // namespace mpc
