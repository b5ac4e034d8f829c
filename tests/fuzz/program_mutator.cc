// Mutations that know what makes a program valid.
#include <array>

#include "fuzz/message_mutator.h"
#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "tercet/sources.h"
#include "tercet/v1/graph.pb.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;

// Each example of each op on secrets with and without bounds, and beside public operands.
Tensor operand(const OpDef& op, const OpExample& example, std::size_t index, int variant) {
  const std::string name = "x" + std::to_string(index);
  const Shape& shape = example.shapes[index];
  const Kind kind = index < example.kinds.size() ? example.kinds[index] : Kind::real;
  if (variant == 2 && index > 0 && op.mixes_secrecy) {
    return public_input(name, shape, {.bounds = {0, 4}, .kind = kind});
  }
  if (variant == 3 && !op.needs_secret && kind == Kind::real && (index == 0 || !op.mixes_secrecy)) {
    return constant(Array(shape, std::vector<double>(shape.size(), 1.5)));
  }
  return input(name, shape,
               {.owner = 0, .bounds = variant == 0 ? Bounds() : Bounds(-4, 4), .kind = kind});
}

std::vector<std::string> examples() {
  const Tensor total = apply(ops::state(), {}, {{"type", Type{.fraction_bits = 20}}}, "total");
  std::vector<std::string> all{
      serialize(Graph(Program("p").update(total, uniform({}, {0, 1})).reveal("y", total)))};
  int count = 0;
  for (const auto& [name, op] : builtin_ops().ops()) {
    if (op->examples == nullptr) continue;
    for (const OpExample& example : op->examples(1, 2, 1)) {
      for (const int variant : {0, 1 + count++ % 3}) {
        std::vector<Tensor> operands;
        operands.reserve(example.shapes.size());
        for (std::size_t i = 0; i < example.shapes.size(); ++i)
          operands.push_back(operand(*op, example, i, variant));
        const Tensor result = apply(*op, operands, example.attributes);
        all.push_back(serialize(Graph(Program("p").reveal("y", result, {.to = {1}}))));
      }
    }
  }
  return all;
}

// Feeds the program's last node to the op of an example.
void append(MessageMutator& random, v1::ProgramGraph& program) {
  const int base = program.nodes_size();
  v1::ProgramGraph other;
  random.reseed(other);
  for (v1::GraphNode node : other.nodes()) {
    if (!node.name().empty()) node.set_name("x" + std::to_string(program.nodes_size()));
    for (std::uint32_t& position : *node.mutable_inputs()) position += base;
    if (node.inputs_size() > 0) node.set_inputs(random.below(node.inputs_size()), base - 1);
    if (node.inputs_size() > 1 && random.below(2) == 0)
      node.set_inputs(random.below(node.inputs_size()), random.below(base));
    *program.add_nodes() = node;
  }
  program.mutable_outputs(0)->set_value(program.nodes_size() - 1);
}

// Another type that is likely to be allowed.
void retype(MessageMutator& random, v1::TensorType& type, const v1::GraphNode& node) {
  if (random.below(4) == 0) type.set_is_secret(!type.is_secret() && node.attributes_size() > 1);
  if (random.below(3) == 0) type.set_kind(static_cast<v1::TensorType::Kind>(random.below(3)));
  if (random.below(4) == 0) type.set_wraps(!type.wraps());
  const bool fixed_point = type.is_secret() && type.kind() == v1::TensorType::REAL;
  type.set_fraction_bits(fixed_point ? 1 + random.below(40) : 0);
  const bool bit = type.kind() == v1::TensorType::BIT;
  const double first = bit ? 0 : random.real();
  const double second =
      bit ? 1 : std::array{first, -first, random.real(), random.real()}.at(random.below(4));
  type.set_low(std::min(first, second));
  type.set_high(std::max(first, second));
}

void change_program(MessageMutator& random, v1::ProgramGraph& program) {
  if (program.nodes_size() == 0 || program.outputs_size() == 0) random.reseed(program);
  v1::GraphNode& node = *program.mutable_nodes(random.below(program.nodes_size()));
  switch (random.below(8)) {
    case 0:
      return random.change_something(program);
    case 1:
    case 2:
      return append(random, program);
    case 3:
    case 4:
      for (v1::Attribute& attribute : *node.mutable_attributes()) {
        if (attribute.has_type()) retype(random, *attribute.mutable_type(), node);
      }
      return;
    default:
      return random.change_number(program);
  }
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  static MessageMutator mutator(tercet::v1::ProgramGraph::default_instance(), examples(), {});
  return mutator.mutate(data, size, room, seed, [](google::protobuf::Message& program) {
    change_program(mutator, static_cast<tercet::v1::ProgramGraph&>(program));
  });
}
