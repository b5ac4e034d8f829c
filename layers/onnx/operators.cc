#include "layers/onnx/operators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "mpc/io/binary_file.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

std::string spelling(const Attribute& value) {
  if (const Texts* texts = std::get_if<Texts>(&value))
    return fmt::format("{}", fmt::join(*texts, ","));
  const std::vector<double> numbers = std::get<Array>(value).values();
  return numbers.size() > 8 ? "..." : fmt::format("{}", fmt::join(numbers, ","));
}

bool understands(const Operator& op, const std::string& name, const Attribute& value) {
  const std::string all = fmt::format(" {} ", op.attributes);
  if (name.find_first_of(" =|") != std::string::npos || name.empty()) return false;
  if (all.find(" " + name + " ") != std::string::npos) return true;
  const std::size_t at = all.find(" " + name + "=");
  if (at == std::string::npos) return false;
  const std::size_t start = at + name.size() + 2;
  const std::string choices = "|" + all.substr(start, all.find(' ', start) - start) + "|";
  const std::string given = spelling(value);
  return given.find('|') == std::string::npos &&
         choices.find("|" + given + "|") != std::string::npos;
}

}  // namespace

const Operators& all_operators() {
  static const Operators all = [] {
    Operators merged;
    for (const auto family :
         {arithmetic_operators, indexing_operators, neural_operators, reduction_operators,
          rewritten_operators, shape_operators, spatial_operators})
      merged.merge(family());
    return merged;
  }();
  return all;
}

Texts objections_to(const Step& step) {
  const auto found = all_operators().find(step.op);
  if (found == all_operators().end() || step.op == channel_affine) return {step.op};
  Texts objections;
  for (const auto& [name, value] : step.attributes) {
    if (!understands(found->second, name, value))
      objections.push_back(fmt::format("{} with {}={}", step.op, name, spelling(value)));
  }
  for (std::size_t i = found->second.most_outputs; i < step.outputs.size(); ++i) {
    if (!step.outputs[i].empty())
      objections.push_back(fmt::format("{} with its output {}", step.op, i));
  }
  return objections;
}

bool reads_only_shape(const Step& step) { return step.op == "Shape" || step.op == "Size"; }

bool moves_elements(const Step& step) {
  static const std::set<std::string> moving{"ArrayFeatureExtractor",
                                            "Concat",
                                            "Expand",
                                            "Flatten",
                                            "Gather",
                                            "Identity",
                                            "Reshape",
                                            "Slice",
                                            "Split",
                                            "Squeeze",
                                            "Tile",
                                            "Transpose",
                                            "Unsqueeze"};
  return moving.contains(step.op);
}

Array evaluate_as_in_file(const Step& step, const Tensor& result) {
  Array exact = evaluate(result);
  if (exact.kind() != Kind::real || moves_elements(step)) return exact;
  std::vector<double> values = exact.values();
  for (double& value : values) {
    int exponent = 0;
    const double whole = std::nearbyint(std::ldexp(std::frexp(value, &exponent), step.digits));
    value = std::ldexp(whole, exponent - step.digits);
  }
  return {exact.shape(), std::move(values)};
}

Outputs build_step(const Network& network, const Step& step,
                   std::vector<std::optional<Tensor>> inputs) try {
  const auto found = all_operators().find(step.op);
  require(found != all_operators().end() && found->second.build != nullptr,
          "this release does not know it; run one release of Tercet");
  return found->second.build(Call(step, network.opset, std::move(inputs)));
} catch (const Error&) {
  rethrow_at(network, step);
}

void rethrow_at(const Network& network, const Step& step) {
  const auto located = [&](const Error& error) {
    return fmt::format("{}, node {} ({}): {}", network.path, quoted_name(step.name), step.op,
                       error.what());
  };
  try {
    throw;
  } catch (const ShapeError& error) {
    throw ShapeError(located(error));
  } catch (const LimitError& error) {
    throw LimitError(located(error));
  } catch (const Error& error) {
    throw InputError(located(error));
  }
}

}  // namespace mpc::onnx

namespace mpc::layers {

std::vector<std::string> onnx_ops() {
  std::vector<std::string> names;
  for (const auto& [name, op] : onnx::all_operators()) {
    if (name != onnx::channel_affine) names.push_back(name);
  }
  return names;
}

}  // namespace mpc::layers
