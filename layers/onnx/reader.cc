#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tercet_onnx.pb.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "layers/onnx/operators.h"
#include "mpc/io/arrays/elements.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

namespace fs = std::filesystem;
namespace schema = tercet::onnx;
using schema::TensorProto;

constexpr std::int64_t newest_ml_opset = 5;

std::optional<Dtype> dtype_of(int type) {
  static const std::map<int, Dtype> types{
      {TensorProto::BOOL, Dtype::boolean},  {TensorProto::UINT8, Dtype::uint8},
      {TensorProto::UINT16, Dtype::uint16}, {TensorProto::UINT32, Dtype::uint32},
      {TensorProto::UINT64, Dtype::uint64}, {TensorProto::INT8, Dtype::int8},
      {TensorProto::INT16, Dtype::int16},   {TensorProto::INT32, Dtype::int32},
      {TensorProto::INT64, Dtype::int64},   {TensorProto::FLOAT16, Dtype::float16},
      {TensorProto::FLOAT, Dtype::float32}, {TensorProto::BFLOAT16, Dtype::bfloat16},
      {TensorProto::DOUBLE, Dtype::float64}};
  return types.contains(type) ? std::optional(types.at(type)) : std::nullopt;
}

// Integers too narrow for shapes are quantised weights.
bool is_quantized(int type) {
  const Dtype dtype = dtype_of(type).value_or(Dtype::boolean);
  return dtype != Dtype::boolean && dtype < Dtype::float16 && width(dtype) <= 2;
}

// The significant bits of a float type, and 0 for any other.
int digits_of(std::int64_t type) {
  static const std::map<std::int64_t, int> digits{{TensorProto::BFLOAT16, 8},
                                                  {TensorProto::FLOAT16, 11},
                                                  {TensorProto::FLOAT, 24},
                                                  {TensorProto::DOUBLE, 53}};
  return digits.contains(type) ? digits.at(type) : 0;
}

// The lists of a tensor hold each element in the low bytes of a wider number.
std::string listed_bytes(const TensorProto& tensor, std::size_t size) {
  std::string bytes;
  const auto append = [&](const auto& list) {
    for (const auto value : list)
      bytes.append(reinterpret_cast<const char*>(&value), std::min(size, sizeof(value)));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  append(tensor.uint64_data());
  return bytes;
}

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(path), network_{.path = path} {}

  Network read() {
    schema::ModelProto model = parse();
    for (const schema::OperatorSetIdProto& set : model.opset_import()) take_opset(set);
    schema::GraphProto& graph = *model.mutable_graph();
    for (TensorProto& tensor : *graph.mutable_initializer()) take_initializer(tensor);
    if (!graph.sparse_initializer().empty()) unsupported_.insert("sparse weights");
    for (const schema::ValueInfoProto& input : graph.input()) take_input(input);
    for (schema::NodeProto& node : *graph.mutable_node()) take_node(node);
    if (!unsupported_.empty()) {
      throw InputError(
          fmt::format("{} uses what Tercet does not support: {}; docs/onnx.md lists what it does",
                      network_.path, fmt::join(unsupported_, ", ")));
    }
    for (const schema::ValueInfoProto& output : graph.output()) take_output(output);
    if (network_.predictions.empty()) network_.predictions = network_.outputs;
    return std::move(network_);
  }

 private:
  schema::ModelProto parse() const {
    std::error_code error;
    if (fs::file_size(network_.path, error) >= std::uintmax_t{1} << 31 && !error)
      throw LimitError(network_.path + " is over 2 GiB; save its weights as external data");
    std::ifstream stream(network_.path, std::ios::binary);
    schema::ModelProto model;
    if (model.ParseFromIstream(&stream) && !model.graph().output().empty()) return model;
    throw InputError(network_.path + " is not an ONNX model, or is cut short; export it again");
  }

  void take_opset(const schema::OperatorSetIdProto& set) {
    const bool standard = set.domain().empty() || set.domain() == "ai.onnx";
    if (standard) network_.opset = set.version();
    if (standard ? set.version() > newest_opset
                 : set.domain() == "ai.onnx.ml" && set.version() > newest_ml_opset)
      unsupported_.insert(fmt::format("operator set {}", set.version()));
  }

  void define(const std::string& name) {
    if (!is_utf8(name) || name.find('\n') != std::string::npos || !defined_.insert(name).second)
      file_.refuse_corrupt("the name " + quoted_name(name) + " is taken, or is not a line of text");
  }

  void require_defined(const std::string& name) const {
    if (!defined_.contains(name)) file_.refuse_corrupt("nothing makes " + quoted_name(name));
  }

  // Its file must lie in the model's folder, or below it, wherever symbolic links lead. Otherwise a
  // model could take any file of this host as its weights, and give it out as predictions.
  std::string external_bytes(const TensorProto& tensor, std::uint64_t size) const {
    fs::path location;
    std::uint64_t offset = 0;
    for (const auto& entry : tensor.external_data()) {
      const std::string& value = entry.value();
      if (entry.key() == "location") location = fs::path(value).lexically_normal();
      if (entry.key() != "offset") continue;
      const char* last = value.data() + value.size();
      const auto [end, error] = std::from_chars(value.data(), last, offset);
      if (error != std::errc() || end != last) file_.refuse_corrupt("an offset is no number");
    }
    const auto require_below = [&](const fs::path& way) {
      if (!way.empty() && way.is_relative() && *way.begin() != "..") return;
      file_.refuse_corrupt(quoted_name(tensor.name()) +
                           " has its data outside the model's folder, or behind a link that leads "
                           "out of it");
    };
    require_below(location);
    const fs::path folder = fs::path(network_.path).parent_path();
    location = folder / location;
    std::error_code error;
    const fs::path target = fs::canonical(location, error);
    if (!error) require_below(target.lexically_relative(fs::canonical(folder / ".", error)));
    const std::uintmax_t length = error ? 0 : fs::file_size(target, error);
    if (!error && offset <= length && size <= length - offset) {
      std::string bytes(size, '\0');
      std::ifstream stream(target, std::ios::binary);
      if (stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
        return bytes;
    }
    throw InputError(fmt::format("{} has weights in {}, which {}; keep the two files together",
                                 network_.path, location.string(),
                                 error ? "is missing" : "is cut short or unreadable"));
  }

  // Texts can only be a classifier's classes, and stand for their positions.
  Array array_of(TensorProto& tensor) {
    const std::vector<std::uint64_t> extents(tensor.dims().begin(), tensor.dims().end());
    const Shape shape = stated_shape(file_, extents);
    if (tensor.data_type() == TensorProto::STRING && network_.classes.empty() &&
        shape == Shape{tensor.string_data_size()}) {
      network_.classes.assign(tensor.string_data().begin(), tensor.string_data().end());
      Ints positions(network_.classes.size());
      std::iota(positions.begin(), positions.end(), 0);
      return positions;
    }
    const std::optional<Dtype> dtype = dtype_of(tensor.data_type());
    if (!dtype) {
      unsupported_.insert(fmt::format("tensors of data type {}", tensor.data_type()));
      return {};
    }
    const std::uint64_t size = shape.size() * width(*dtype);
    std::string bytes =
        tensor.data_location() == TensorProto::EXTERNAL
            ? external_bytes(tensor, size)
            : std::move(*tensor.mutable_raw_data()) + listed_bytes(tensor, width(*dtype));
    if (bytes.size() != size)
      file_.refuse_corrupt("the data of " + quoted_name(tensor.name()) + " does not fit its shape");
    return decode_elements(std::move(bytes), {shape, *dtype}, network_.path);
  }

  void take_initializer(TensorProto& tensor) {
    define(tensor.name());
    const Array values = array_of(tensor);
    network_.constants.emplace(tensor.name(), values);
    digits_[tensor.name()] = digits_of(tensor.data_type());
    if (values.kind() == Kind::real || is_quantized(tensor.data_type()))
      network_.weights.insert(tensor.name());
  }

  void take_input(const schema::ValueInfoProto& value) {
    if (network_.constants.contains(value.name())) return;  // Older files list their weights here.
    define(value.name());
    const auto& type = value.type().tensor_type();
    const std::optional<Dtype> dtype = dtype_of(type.elem_type());
    digits_[value.name()] = digits_of(type.elem_type());
    if (!dtype || !type.has_shape())
      unsupported_.insert("the input " + quoted_name(value.name()) +
                          ", which is no tensor of numbers");
    layers::OnnxInput input{value.name(), {}, dtype >= Dtype::float16 ? Kind::real : Kind::integer};
    for (const auto& extent : type.shape().dim())
      input.extents.push_back(extent.has_dim_value() ? extent.dim_value() : -1);
    network_.inputs.push_back(input);
  }

  // A ZipMap's scores are no tensor. The two names are skl2onnx's, under `return_std`.
  void take_output(const schema::ValueInfoProto& value) {
    require_defined(value.name());
    network_.outputs.push_back(value.name());
    const int type = value.type().tensor_type().elem_type();
    const bool is_label = type != TensorProto::UNDEFINED && digits_of(type) == 0;
    if (!is_label && value.name() != "std" && value.name() != "GPcovstd")
      network_.predictions.push_back(value.name());
  }

  // The results have the float type that a node states, or else that of its first operand.
  int result_digits(const schema::NodeProto& node) {
    const bool states_type = node.op_type().starts_with("Constant") || node.op_type() == "Cast";
    for (const schema::AttributeProto& attribute : node.attribute()) {
      if (states_type && attribute.name() == "to") return digits_of(attribute.i());
      if (states_type && attribute.has_t()) return digits_of(attribute.t().data_type());
    }
    if (states_type) return digits_of(TensorProto::FLOAT);
    const int operand = node.op_type() == "Where" ? 1 : 0;
    return operand < node.input_size() ? digits_[node.input(operand)] : 0;
  }

  Attribute value_of(schema::AttributeProto& attribute) {
    switch (attribute.type()) {
      case schema::AttributeProto::INT:
        return Array(attribute.i());
      case schema::AttributeProto::FLOAT:
        return Array(attribute.f());
      case schema::AttributeProto::INTS:
        return Array(Ints(attribute.ints().begin(), attribute.ints().end()));
      case schema::AttributeProto::FLOATS:
        return Array(std::vector(attribute.floats().begin(), attribute.floats().end()));
      case schema::AttributeProto::TENSOR:
        return array_of(*attribute.mutable_t());
      case schema::AttributeProto::STRING:
        return Texts{attribute.s()};
      default:
        return Texts(attribute.strings().begin(), attribute.strings().end());
    }
  }

  void take_node(schema::NodeProto& node) {
    const std::string& domain = node.domain();
    const bool known = domain.empty() || domain == "ai.onnx" || domain == "ai.onnx.ml";
    Step step{known ? node.op_type() : domain + "." + node.op_type(),
              node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
              {node.input().begin(), node.input().end()},
              {node.output().begin(), node.output().end()}};
    for (schema::AttributeProto& attribute : *node.mutable_attribute())
      step.attributes.insert_or_assign(attribute.name(), value_of(attribute));
    if (network_.opset == 0 && domain.empty()) unsupported_.insert("ops of no operator set");
    for (const std::string& objection : objections_to(step)) {
      const std::string quoted = quoted_name(objection);
      unsupported_.insert(quoted.substr(1, quoted.size() - 2));
    }
    for (const std::string& name : step.inputs) {
      if (!name.empty() && unsupported_.empty()) require_defined(name);
    }
    const int digits = result_digits(node);
    if (digits > 0) step.digits = digits;
    const bool quantized = step.op == "Constant" && node.attribute_size() == 1 &&
                           is_quantized(node.attribute(0).t().data_type());
    for (const std::string& name : step.outputs) {
      if (name.empty()) continue;
      define(name);
      digits_[name] = digits;
      if (quantized) network_.weights.insert(name);
    }
    network_.steps.push_back(std::move(step));
  }

  BinaryFile file_;
  Network network_;
  std::set<std::string> defined_;
  std::map<std::string, int> digits_;
  std::set<std::string> unsupported_;
};

}  // namespace

Network read_network(const std::string& path) { return Reader(path).read(); }

}  // namespace mpc::onnx
