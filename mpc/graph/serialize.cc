#include "mpc/graph/serialize.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "mpc/graph/limit_check.h"
#include "tercet/error.h"
#include "tercet/v1/graph.pb.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;

// Version 1 has no precise reals, and is otherwise the same.
constexpr std::uint32_t format_version = 2;
constexpr std::size_t most_bytes = std::numeric_limits<int>::max();

template <class Field, class Range>
void write_all(Field* field, const Range& range) {
  field->Add(range.begin(), range.end());
}

void require_axes(std::size_t count, const GraphLimits& limits) {
  if (count <= limits.axes) return;
  throw LimitError(fmt::format(
      "the program has a shape or a list of {} axes, and the limit is {}: merge some with reshape",
      count, limits.axes));
}

template <class Field>
Ints read_ints(const Field& field) {
  return {field.begin(), field.end()};
}

struct WriteAttribute {
  v1::Attribute* out;

  void operator()(bool value) const { out->set_flag(value); }
  void operator()(std::int64_t value) const { out->set_integer(value); }
  void operator()(double value) const { out->set_real(value); }
  void operator()(const std::string& value) const { out->set_text(value); }
  void operator()(const Ints& value) const {
    write_all(out->mutable_integers()->mutable_values(), value);
  }
  void operator()(const Array& value) const {
    v1::ClearArray& array = *out->mutable_array();
    write_all(array.mutable_shape(), value.shape().extents());
    array.set_is_integer(value.kind() == Kind::integer);
    if (array.is_integer()) {
      write_all(array.mutable_integers(), value.integers());
    } else {
      write_all(array.mutable_reals(), value.reals());
    }
  }
  void operator()(const Type& value) const { write_type(*out->mutable_type(), value); }
};

Array read_array(const v1::ClearArray& array) {
  const Shape shape = read_ints(array.shape());
  if (array.is_integer()) return {shape, read_ints(array.integers())};
  return {shape, std::vector<double>(array.reals().begin(), array.reals().end())};
}

Attribute read_attribute(const v1::Attribute& attribute, const GraphLimits& limits) {
  // Before any message can quote them. Those that are not set are empty.
  for (const int count : {attribute.integers().values_size(), attribute.array().shape_size(),
                          attribute.type().shape_size()}) {
    require_axes(count, limits);
  }
  switch (attribute.value_case()) {
    case v1::Attribute::kFlag:
      return attribute.flag();
    case v1::Attribute::kInteger:
      return std::int64_t{attribute.integer()};
    case v1::Attribute::kReal:
      return attribute.real();
    case v1::Attribute::kText:
      return std::string(attribute.text());
    case v1::Attribute::kIntegers:
      return read_ints(attribute.integers().values());
    case v1::Attribute::kArray:
      return read_array(attribute.array());
    case v1::Attribute::kType:
      return read_type(attribute.type());
    case v1::Attribute::VALUE_NOT_SET:
      break;
  }
  throw InputError(fmt::format("the program's attribute '{}' has no value", attribute.name()));
}

Attributes read_attributes(const v1::GraphNode& node, const GraphLimits& limits) {
  Attributes attributes;
  for (const v1::Attribute& attribute : node.attributes()) {
    if (!attributes.emplace(attribute.name(), read_attribute(attribute, limits)).second) {
      throw InputError(fmt::format("the program sets the attribute '{}' twice", attribute.name()));
    }
  }
  return attributes;
}

// The elements that the op reads to find its type. One constant can be the operand of many nodes.
std::size_t scanned_by(const OpDef& op, const std::vector<Tensor>& inputs) {
  if (!op.scans_constants) return 0;
  std::size_t elements = 0;
  for (const Tensor& input : inputs) {
    const Node& node = *input.node();
    if (node.inputs.empty() && node.op->source == Source::none) elements += input.shape().size();
  }
  return elements;
}

void require_within(const Node& node, const GraphLimits& limits) {
  require_axes(node.type.shape.rank(), limits);
  if (node.type.shape.size() <= limits.elements) return;
  throw LimitError(fmt::format("{} has shape {}, and the limit is {} elements: work in batches",
                               node.describe(), to_string(node.type.shape), limits.elements));
}

}  // namespace

void write_type(v1::TensorType& message, const Type& type) {
  write_all(message.mutable_shape(), type.shape.extents());
  message.set_is_secret(type.secret);
  message.set_kind(static_cast<v1::TensorType::Kind>(type.kind));
  message.set_fraction_bits(type.fraction_bits);
  message.set_low(type.bounds.low());
  message.set_high(type.bounds.high());
  message.set_wraps(type.wraps);
}

Type read_type(const v1::TensorType& message) {
  if (!v1::TensorType::Kind_IsValid(message.kind())) {
    throw InputError("a tensor has a kind that this version of Tercet does not know");
  }
  return {.shape = read_ints(message.shape()),
          .secret = message.is_secret(),
          .kind = static_cast<Kind>(message.kind()),
          .fraction_bits = message.fraction_bits(),
          .bounds = {message.low(), message.high()},
          .wraps = message.wraps()};
}

std::string serialize(const Graph& graph) {
  v1::ProgramGraph message;
  message.set_format_version(format_version);
  message.set_name(graph.program().name());
  for (const Tensor& tensor : graph.nodes()) {
    const Node& node = *tensor.node();
    v1::GraphNode& out = *message.add_nodes();
    out.set_op(std::string(node.op->name));
    out.set_name(node.name);
    for (const Tensor& input : node.inputs) out.add_inputs(graph.index(input));
    for (const auto& [key, value] : node.attributes) {
      if (value == *node.op->default_of(key)) continue;
      v1::Attribute* attribute = out.add_attributes();
      attribute->set_name(key);
      std::visit(WriteAttribute{attribute}, value);
    }
  }
  for (const Update& update : graph.program().updates()) {
    v1::GraphUpdate& out = *message.add_updates();
    out.set_state(graph.index(update.state));
    out.set_value(graph.index(update.value));
  }
  for (const Output& output : graph.program().outputs()) {
    v1::GraphOutput& out = *message.add_outputs();
    out.set_name(output.name);
    out.set_value(graph.index(output.value));
    for (const Party party : output.to) out.add_to(party.number());
  }
  if (message.ByteSizeLong() > most_bytes) {
    throw LimitError(
        fmt::format("program '{}' is over 2 GiB: make its large constants public inputs",
                    graph.program().name()));
  }
  return message.SerializeAsString();
}

std::shared_ptr<const Graph> parse_graph(std::string_view bytes, const Registry& registry,
                                         const GraphLimits& limits) {
  check_program_limits(bytes, limits);
  v1::ProgramGraph message;
  if (bytes.size() > most_bytes ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw InputError("these bytes are not a Tercet program");
  }
  if (message.format_version() < 1 || message.format_version() > format_version) {
    throw InputError(fmt::format("the program has format version {}, and this Tercet reads 1 to {}",
                                 message.format_version(), format_version));
  }

  std::vector<Tensor> nodes;
  const auto earlier = [&](std::size_t position) {
    if (position >= nodes.size()) throw InputError("the program uses a node before it defines it");
    return nodes[position];
  };
  std::size_t scanned = 0;
  for (const v1::GraphNode& node : message.nodes()) {
    const OpDef& op = registry.at(node.op());
    std::vector<Tensor> inputs;
    for (const std::uint32_t position : node.inputs()) inputs.push_back(earlier(position));
    scanned += scanned_by(op, inputs);
    if (scanned > limits.bytes) {
      throw LimitError(
          fmt::format("the program takes powers of more than {} constant numbers, the limit: work "
                      "them out beforehand",
                      limits.bytes));
    }
    nodes.push_back(apply_as_written(op, std::move(inputs), read_attributes(node, limits),
                                     std::string(node.name())));
    require_within(*nodes.back().node(), limits);
  }

  Program program{std::string(message.name())};
  for (const v1::GraphUpdate& update : message.updates()) {
    program.update(earlier(update.state()), earlier(update.value()));
  }
  for (const v1::GraphOutput& output : message.outputs()) {
    program.reveal(std::string(output.name()), earlier(output.value()),
                   {.to = {output.to().begin(), output.to().end()}});
  }
  return std::make_shared<const Graph>(program, limits);
}

}  // namespace mpc
