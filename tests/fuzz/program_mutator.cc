// Most changes to a program's bytes leave no program, so most mutations here change its message.
#include <google/protobuf/reflection.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "fuzz/fuzzing.h"
#include "mpc/graph/serialize.h"
#include "mpc/ops/builtin.h"
#include "tercet/sources.h"
#include "tercet/v1/graph.pb.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;
using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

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

class Mutator {
 public:
  Mutator(const Seeds& seeds, unsigned seed) : seeds_(&seeds), random_(seed) {}

  void mutate(v1::ProgramGraph& program) {
    if (program.nodes_size() == 0 || program.outputs_size() == 0 || below(16) == 0)
      program = seed();
    v1::GraphNode& node = *program.mutable_nodes(below(program.nodes_size()));
    switch (below(8)) {
      case 0:
        return change_field(program);
      case 1:
      case 2:
        return append(program);
      case 3:
      case 4:
        for (v1::Attribute& attribute : *node.mutable_attributes()) {
          if (attribute.has_type()) retype(*attribute.mutable_type(), node);
        }
        return;
      default:
        return change_number(program);
    }
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  std::int64_t integer() {
    if (below(2) == 0) return below(8) - 2;
    const std::uint64_t power = std::uint64_t{1} << below(below(2) == 0 ? 34 : 64);
    return static_cast<std::int64_t>((below(4) == 0 ? -power : power) + below(3) - 1);
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    constexpr std::array ends{0.0, Limits::infinity(), Limits::max(), Limits::denorm_min(),
                              Limits::quiet_NaN()};
    const double sign = below(3) == 0 ? -1 : 1;
    if (below(4) == 0) return sign * ends.at(below(ends.size()));
    if (below(3) == 0) return static_cast<double>(integer());
    const double mantissa = 1 + below(10) / 10.0;
    return sign * std::ldexp(mantissa, below(8) == 0 ? below(2098) - 1074 : below(140) - 70);
  }

  v1::ProgramGraph seed() {
    v1::ProgramGraph program;
    if (!program.ParseFromString(seeds_->pick(random_()))) std::abort();
    return program;
  }

  // Feeds the program's last node to the op of an example.
  void append(v1::ProgramGraph& program) {
    const int base = program.nodes_size();
    const v1::ProgramGraph other = seed();
    for (v1::GraphNode node : other.nodes()) {
      if (!node.name().empty()) node.set_name("x" + std::to_string(program.nodes_size()));
      for (std::uint32_t& position : *node.mutable_inputs()) position += base;
      if (node.inputs_size() > 0) node.set_inputs(below(node.inputs_size()), base - 1);
      if (node.inputs_size() > 1 && below(2) == 0)
        node.set_inputs(below(node.inputs_size()), below(base));
      *program.add_nodes() = node;
    }
    program.mutable_outputs(0)->set_value(program.nodes_size() - 1);
  }

  // Another type that is likely to be allowed.
  void retype(v1::TensorType& type, v1::GraphNode& node) {
    if (below(4) == 0) type.set_is_secret(!type.is_secret() && node.attributes_size() > 1);
    if (below(3) == 0) type.set_kind(static_cast<v1::TensorType::Kind>(below(3)));
    if (below(4) == 0) type.set_wraps(!type.wraps());
    const bool fixed_point = type.is_secret() && type.kind() == v1::TensorType::REAL;
    type.set_fraction_bits(fixed_point ? 1 + below(40) : 0);
    const bool bit = type.kind() == v1::TensorType::BIT;
    const double first = bit ? 0 : real();
    const double second = bit ? 1 : std::array{first, -first, real(), real()}.at(below(4));
    type.set_low(std::min(first, second));
    type.set_high(std::max(first, second));
  }

  struct Place {
    Message* message;
    const Field* field;
  };

  // Every field that the message and those within it have, whether set or not.
  static void collect(Message& message, std::vector<Place>& places) {
    const auto& reflection = *message.GetReflection();
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const Field* field = message.GetDescriptor()->field(i);
      if (field->containing_oneof() != nullptr && !reflection.HasField(message, field)) continue;
      if (field->cpp_type() != Field::CPPTYPE_MESSAGE) {
        places.push_back({&message, field});
      } else if (!field->is_repeated()) {
        collect(*reflection.MutableMessage(&message, field), places);
      } else {
        for (int j = 0; j < reflection.FieldSize(message, field); ++j) {
          collect(*reflection.MutableRepeatedMessage(&message, field, j), places);
        }
      }
    }
  }

  void change_field(Message& program) {
    std::vector<Place> places;
    collect(program, places);
    change(places[below(static_cast<int>(places.size()))]);
  }

  // An extent, a bound, a constant or a setting.
  void change_number(Message& program) {
    std::vector<Place> places;
    collect(program, places);
    std::erase_if(places, [](const Place& place) {
      return place.field->cpp_type() != Field::CPPTYPE_INT64 &&
             place.field->cpp_type() != Field::CPPTYPE_DOUBLE;
    });
    if (!places.empty()) change(places[below(static_cast<int>(places.size()))]);
  }

  template <class T>
  void change_list(const Place& place, T value) {
    const auto list =
        place.message->GetReflection()->GetMutableRepeatedFieldRef<T>(place.message, place.field);
    if (list.empty() || below(8) == 0) return list.Add(value);
    if (below(8) == 0) return list.RemoveLast();
    list.Set(below(list.size()), value);
  }

  void change(const Place& place) {
    const auto [message, field] = place;
    const auto& reflection = *message->GetReflection();
    const bool list = field->is_repeated();
    switch (field->cpp_type()) {
      case Field::CPPTYPE_INT64:
        return list ? change_list(place, integer())
                    : reflection.SetInt64(message, field, integer());
      case Field::CPPTYPE_DOUBLE:
        return list ? change_list(place, real()) : reflection.SetDouble(message, field, real());
      case Field::CPPTYPE_INT32: {
        const auto value = static_cast<std::int32_t>(integer());
        return list ? change_list(place, value) : reflection.SetInt32(message, field, value);
      }
      case Field::CPPTYPE_UINT32: {
        const auto value = static_cast<std::uint32_t>(below(8));
        return list ? change_list(place, value) : reflection.SetUInt32(message, field, value);
      }
      case Field::CPPTYPE_BOOL:
        return reflection.SetBool(message, field, !reflection.GetBool(*message, field));
      case Field::CPPTYPE_ENUM:
        return reflection.SetEnumValue(message, field, below(4));
      default: {
        const auto& ops = builtin_ops().ops();
        const auto op = std::next(ops.begin(), below(static_cast<int>(ops.size())));
        return reflection.SetString(message, field, std::string(op->first));
      }
    }
  }

  const Seeds* seeds_;
  std::mt19937_64 random_;
};

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  static Seeds seeds(examples());
  if (seeds.any_left()) return put(seeds.next(), data, room);
  if (seed % 16 == 0) return LLVMFuzzerMutate(data, size, room);
  tercet::v1::ProgramGraph program;
  if (!program.ParseFromArray(data, static_cast<int>(size))) program.Clear();
  Mutator(seeds, seed).mutate(program);
  return put(program.SerializeAsString(), data, room);
}
