#include "mpc/engine/summary.h"

#include <fmt/format.h>

#include "mpc/core/plain_text.h"
#include "mpc/graph/source.h"

namespace mpc {
namespace {

std::string recipients_of(const Output& output) {
  Ints numbers;
  for (const Party party : output.to) numbers.push_back(party.number());
  return numbers.empty() ? "the caller" : "parties " + to_string(numbers);
}

std::string supplier(const Node& input, const Inputs& inputs) {
  if (const std::optional<Party> owner = owner_of(input)) {
    return fmt::format("from party {}", owner->number());
  }
  return inputs.public_digest(input) == Digest{} ? "without having fed it" : "having fed it";
}

}  // namespace

std::string outline_of(const Type& type) {
  return to_string(Type{.shape = type.shape, .secret = type.secret, .kind = type.kind});
}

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
    lines.push_back(fmt::format("reads '{}' ({}) {}", input.name(), outline_of(input.type()),
                                supplier(*input.node(), inputs)));
  }
  lines.emplace_back("reads nothing more");
  for (const Tensor& tensor : graph.nodes()) {
    lines.push_back(
        fmt::format("computes {} ({})", tensor.node()->describe(), outline_of(tensor.type())));
  }
  lines.emplace_back("computes nothing more");
  return lines;
}

std::string left_out_of_summary(const Graph& graph) {
  std::string text = fmt::format("a constant, a bound, an option or an operand of program '{}'",
                                 graph.program().name());
  for (const Tensor& input : graph.inputs()) {
    if (input.type().secret) continue;
    text += fmt::format(", in the values fed where it reads '{}'", input.name());
  }
  return without_controls(text) + ", or in their version of Tercet";
}

}  // namespace mpc
