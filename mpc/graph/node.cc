#include "mpc/graph/node.h"

#include <fmt/format.h>

#include <ostream>
#include <utility>

#include "mpc/graph/op_def.h"
#include "tercet/error.h"

namespace mpc {
namespace {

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
    const auto declared = op.defaults.find(key);
    if (declared == op.defaults.end() || declared->second.index() != value.index()) {
      throw InputError(fmt::format("it has no attribute '{}' of that type", key));
    }
  }
  node.attributes.insert(op.defaults.begin(), op.defaults.end());
}

std::shared_ptr<Node> copy_of(const Node& node) {
  const auto copy = std::make_shared<Node>(*node.op, node.inputs, node.attributes, node.name);
  copy->type = node.type;
  return copy;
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

Tensor apply(const OpDef& op, std::vector<Tensor> inputs, Attributes attributes, std::string name) {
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
  return Tensor(node);
}

Tensor supplied(const Tensor& input, Supply supply) {
  const std::shared_ptr<Node> node = copy_of(*input.node());
  node->supply = std::move(supply);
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
