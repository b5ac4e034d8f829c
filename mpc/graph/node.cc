#include "mpc/graph/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "mpc/graph/op_def.h"
#include "tercet/error.h"

namespace mpc {
namespace {

thread_local OperandConversion::Rule conversion = nullptr;

void check_signature(Node& node) {
  const OpDef& op = *node.op;
  if (node.inputs.size() < op.arity.least || node.inputs.size() > op.arity.most) {
    throw InputError(fmt::format("it cannot take {} operands", node.inputs.size()));
  }
  for (const Tensor& input : node.inputs) {
    if (!op.mixes_secrecy && input.type().secret != node.operand(0).secret) {
      throw InputError("its operands must be all secret or all public");
    }
  }
  for (const auto& [key, value] : node.attributes) {
    const Attribute* declared = op.default_of(key);
    if (declared == nullptr || declared->index() != value.index() ||
        (key == precise_attribute && value == *declared)) {
      throw InputError(fmt::format("it has no attribute '{}' of that type", key));
    }
  }
  node.attributes.insert(op.defaults.begin(), op.defaults.end());
}

std::shared_ptr<Node> copy_of(const Node& node) {
  const auto copy = std::make_shared<Node>(*node.op, node.inputs, node.attributes, node.name);
  copy->type = node.type;
  copy->ancestral_bits = node.ancestral_bits;
  return copy;
}

int ancestral_bits_among(const std::vector<Tensor>& tensors) {
  int bits = 0;
  for (const Tensor& tensor : tensors) bits = std::max(bits, tensor.node()->ancestral_bits);
  return bits;
}

int bits_for_ancestors(int bits) {
  return bits == 0 || bits == precise ? precise : usual_fraction_bits;
}

}  // namespace

Node::Node(const OpDef& definition, std::vector<Tensor> operands, Attributes settings,
           std::string label)
    : op(&definition),
      inputs(std::move(operands)),
      attributes(std::move(settings)),
      name(std::move(label)) {}

Node::~Node() {
  // The outermost destructor on a thread frees the operands of all the nodes that die under it.
  static thread_local std::vector<Tensor>* orphans = nullptr;
  if (orphans != nullptr) {
    orphans->insert(orphans->end(), inputs.begin(), inputs.end());
    return;
  }
  orphans = &inputs;
  while (!inputs.empty()) {
    const Tensor last = inputs.back();
    inputs.pop_back();
  }
  orphans = nullptr;
}

std::string Node::describe() const {
  return name.empty() ? std::string(op->name) : fmt::format("{} '{}'", op->name, name);
}

OperandConversion::OperandConversion(Rule rule) : outer_(std::exchange(conversion, rule)) {}

OperandConversion::~OperandConversion() { conversion = outer_; }

OperandConversion::Rule OperandConversion::current() { return conversion; }

Tensor apply(const OpDef& op, std::vector<Tensor> inputs, Attributes attributes, std::string name) {
  if (conversion != nullptr) conversion(op, inputs);
  const Tensor result =
      apply_as_written(op, std::move(inputs), std::move(attributes), std::move(name));
  const Node& node = *result.node();
  const auto is_secret_real = [](const Tensor& x) { return x.type().fraction_bits > 0; };
  if (!is_secret_real(result) || node.type.fraction_bits == precise || op.source != Source::none ||
      std::ranges::any_of(node.inputs, is_secret_real) ||
      bits_for_ancestors(ancestral_bits_among(node.inputs)) != precise) {
    return result;
  }
  Attributes marked = node.attributes;
  marked.emplace(precise_attribute, true);
  const Tensor finer = apply_as_written(op, node.inputs, std::move(marked), node.name);
  // An op such as `to_real` states its own bits.
  return finer.type().fraction_bits == precise ? finer : result;
}

Tensor with_operands(const Node& node, std::vector<Tensor> inputs) {
  return apply_as_written(*node.op, std::move(inputs), node.attributes, node.name);
}

int bits_as_real(const Tensor& x) {
  const int own = x.type().fraction_bits;
  return own > 0 ? own : bits_for_ancestors(x.node()->ancestral_bits);
}

Tensor apply_as_written(const OpDef& op, std::vector<Tensor> inputs, Attributes attributes,
                        std::string name) {
  for (const Tensor& input : inputs) {
    if (const auto apply_within = input.node()->op->apply_within)
      return apply_within(op, inputs, attributes, name);
  }
  const auto node =
      std::make_shared<Node>(op, std::move(inputs), std::move(attributes), std::move(name));
  try {
    check_signature(*node);
    node->type = op.infer(*node);
  } catch (const ShapeError& error) {
    throw ShapeError(fmt::format("{}: {}", node->describe(), error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", node->describe(), error.what()));
  }
  const int bits = node->type.fraction_bits;
  node->ancestral_bits = bits > 0 ? bits : ancestral_bits_among(node->inputs);
  return Tensor(node);
}

Tensor supplied(const Tensor& input, Supply supply) {
  const std::shared_ptr<Node> node = copy_of(*input.node());
  node->supply = std::move(supply);
  return Tensor(node);
}

Tensor with_ancestral_bits(const Tensor& source, int bits) {
  const std::shared_ptr<Node> node = copy_of(*source.node());
  node->ancestral_bits = bits;
  return Tensor(node);
}

Tensor worth_keeping(const Tensor& value) {
  if (value.node()->op->source != Source::none) return value;
  const std::shared_ptr<Node> node = copy_of(*value.node());
  node->worth_keeping = true;
  return Tensor(node);
}

Tensor::Tensor(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

const Type& Tensor::type() const { return node_->type; }

const std::string& Tensor::name() const { return node_->name; }

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tensor.node()->describe() << ": " << to_string(tensor.type());
}

}  // namespace mpc
