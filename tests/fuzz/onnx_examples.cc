#include "fuzz/onnx_examples.h"

#include <fuzzed_onnx.pb.h>

#include <map>
#include <set>
#include <variant>

#include "fuzz/fuzzing.h"
#include "tercet/onnx.h"

namespace mpc::testing {
namespace {

using schema::AttributeProto;
using schema::TensorProto;
using Ints = std::vector<std::int64_t>;
using Floats = std::vector<float>;
using Texts = std::vector<std::string>;
using Setting = std::variant<int, float, const char*, Ints, Floats, Texts, TensorProto>;

TensorProto floats(const Ints& extents) {
  TensorProto tensor;
  tensor.set_data_type(TensorProto::FLOAT);
  tensor.mutable_dims()->Add(extents.begin(), extents.end());
  for (std::int64_t i = 0; i < Shape(extents).size(); ++i)
    tensor.add_float_data(0.5F + static_cast<float>(i % 3));
  return tensor;
}

TensorProto ints(const Ints& values, bool scalar = false) {
  TensorProto tensor;
  tensor.set_data_type(TensorProto::INT64);
  if (!scalar) tensor.add_dims(std::ssize(values));
  tensor.mutable_int64_data()->Add(values.begin(), values.end());
  return tensor;
}

TensorProto raw(TensorProto::DataType type, const std::string& bytes) {
  TensorProto tensor;
  tensor.set_data_type(type);
  tensor.add_dims(3);
  tensor.set_raw_data(bytes);
  return tensor;
}

void write(AttributeProto& attribute, const Setting& setting) {
  // In the order of the variant.
  constexpr std::array types{AttributeProto::INT,   AttributeProto::FLOAT,  AttributeProto::STRING,
                             AttributeProto::INTS,  AttributeProto::FLOATS, AttributeProto::STRINGS,
                             AttributeProto::TENSOR};
  attribute.set_type(types.at(setting.index()));
  if (const auto* value = std::get_if<int>(&setting)) attribute.set_i(*value);
  if (const auto* value = std::get_if<float>(&setting)) attribute.set_f(*value);
  if (const auto* value = std::get_if<const char*>(&setting)) attribute.set_s(*value);
  if (const auto* value = std::get_if<TensorProto>(&setting)) *attribute.mutable_t() = *value;
  if (const auto* list = std::get_if<Ints>(&setting))
    attribute.mutable_ints()->Add(list->begin(), list->end());
  if (const auto* list = std::get_if<Floats>(&setting))
    attribute.mutable_floats()->Add(list->begin(), list->end());
  if (const auto* list = std::get_if<Texts>(&setting))
    attribute.mutable_strings()->Add(list->begin(), list->end());
}

// A model of one node, from the input "x" to the output "y".
struct Example {
  std::string op;
  /// What the node reads after x, or in place of it if x has no extents.
  std::vector<TensorProto> constants{};
  std::map<std::string, Setting> settings{};
  Ints extents{2, 3};
  Texts outputs{"y"};
  int opset = 21;

  std::string bytes() const {
    schema::ModelProto model;
    model.add_opset_import()->set_version(opset);
    schema::GraphProto& graph = *model.mutable_graph();
    schema::NodeProto& node = *graph.add_node();
    node.set_op_type(op);
    if (!extents.empty()) {
      schema::ValueInfoProto& input = *graph.add_input();
      input.set_name("x");
      auto& type = *input.mutable_type()->mutable_tensor_type();
      type.set_elem_type(TensorProto::FLOAT);
      for (const std::int64_t extent : extents)
        type.mutable_shape()->add_dim()->set_dim_value(extent);
      node.add_input("x");
    }
    for (TensorProto constant : constants) {
      constant.set_name("c" + std::to_string(graph.initializer_size()));
      node.add_input(constant.name());
      *graph.add_initializer() = constant;
    }
    for (const auto& [name, setting] : settings) {
      AttributeProto& attribute = *node.add_attribute();
      attribute.set_name(name);
      write(attribute, setting);
    }
    for (const std::string& name : outputs) {
      node.add_output(name);
      graph.add_output()->set_name(name);
    }
    return model.SerializeAsString();
  }
};

std::vector<Example> elementwise() {
  using namespace std::string_literals;
  const TensorProto flags = raw(TensorProto::BOOL, "\1\0\1"s);
  std::vector<Example> all{{"Cast", {}, {{"to", 7}}},
                           {"Cast", {raw(TensorProto::INT8, "\1\xFE\3")}, {{"to", 1}}, {}},
                           {"Clip", {floats({}), floats({})}},
                           {"Dropout", {floats({})}},
                           {"Gelu", {}, {{"approximate", "tanh"}}},
                           {"HardSigmoid", {}, {{"alpha", 0.25F}, {"beta", 0.5F}}},
                           {"LeakyRelu", {}, {{"alpha", 0.25F}}},
                           {"Mul", {raw(TensorProto::FLOAT16, "\0\x3C\0\xC1\1\0"s)}},
                           {"Not", {flags}, {}, {}},
                           {"Pow", {floats({})}},
                           {"Where", {flags, floats({3}), floats({2, 1})}, {}, {}}};
  for (const char* op : {"And", "Or", "Xor"}) all.push_back({op, {flags, flags}, {}, {}});
  for (const char* op : {"Add", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual",
                         "Max", "Mean", "Min", "PRelu", "Sub", "Sum"})
    all.push_back({op, {floats({3})}});
  for (const char* op :
       {"Abs", "Ceil", "Elu", "Erf", "Exp", "Floor", "HardSwish", "Identity", "Log", "Neg",
        "Reciprocal", "Relu", "Round", "Sigmoid", "Sign", "Softplus", "Sqrt", "Tanh"})
    all.push_back({op});
  return all;
}

std::vector<Example> rearranging() {
  return {{"ArrayFeatureExtractor", {ints({2, 0})}},
          {"Concat", {floats({2, 1})}, {{"axis", 1}}},
          {"Constant", {}, {{"value", floats({2})}}, {}},
          {"ConstantOfShape", {ints({2, 3})}, {{"value", floats({1})}}, {}},
          {"Expand", {ints({2, 1, 3})}},
          {"Flatten", {}, {{"axis", 1}}},
          {"Gather", {ints({-1, 0})}, {{"axis", 1}}},
          {"Pad", {ints({0, 1, 1, -1}), floats({})}},
          {"Pad", {ints({0, 2, 0, 1})}, {{"mode", "reflect"}}},
          {"Range", {ints({1}, true), ints({7}, true), ints({2}, true)}, {}, {}},
          {"Reshape", {ints({3, -1})}, {{"allowzero", 0}}},
          {"Shape", {}, {{"start", 1}, {"end", 2}}},
          {"Size"},
          {"Slice", {ints({2, 0}), ints({0, 2}), ints({1, 0}), ints({-1, 1})}},
          {"Split", {ints({1, 2})}, {{"axis", 1}}, {2, 3}, {"y", "z"}},
          {"Squeeze", {ints({0})}, {}, {1, 3}},
          {"Tile", {ints({2, 1})}},
          {"Transpose", {}, {{"perm", Ints{1, 0}}}},
          {"Unsqueeze", {}, {{"axes", Ints{0}}}, {2, 3}, {"y"}, 11}};
}

std::vector<Example> layers_and_reductions() {
  const Ints image{1, 2, 4, 4};
  const std::map<std::string, Setting> window{{"kernel_shape", Ints{2, 2}},
                                              {"strides", Ints{2, 1}},
                                              {"pads", Ints{1, 0, 0, 1}},
                                              {"dilations", Ints{1, 2}}};
  std::vector<Example> all{
      {"AveragePool", {}, window, image},
      {"AveragePool", {}, {{"kernel_shape", Ints{2, 2}}, {"count_include_pad", 1}}, image},
      {"BatchNormalization", std::vector(4, floats({3})), {{"epsilon", 0.5F}}},
      {"Conv", {floats({2, 2, 2, 2}), floats({2})}, window, image},
      {"Conv", {floats({2, 1, 3})}, {{"auto_pad", "SAME_LOWER"}, {"group", 2}}, {1, 2, 4}},
      {"Gemm", {floats({2, 3}), floats({2})}, {{"transB", 1}, {"alpha", 0.5F}}},
      {"GlobalAveragePool", {}, {}, image},
      {"GlobalMaxPool", {}, {}, image},
      {"GRU",
       {floats({1, 3, 2}), floats({1, 3, 1}), floats({1, 6})},
       {{"hidden_size", 1}, {"direction", "reverse"}, {"layout", 0}},
       {2, 1, 2},
       {"y", "z"}},
      {"LayerNormalization", {floats({3}), floats({3})}, {{"axis", -1}, {"epsilon", 0.5F}}},
      {"LinearClassifier",
       {},
       {{"classlabels_strings", Texts{"no", "yes"}},
        {"coefficients", Floats(6, 0.5F)},
        {"intercepts", Floats(2, 1)},
        {"post_transform", "SOFTMAX"}},
       {2, 3},
       {"y", "z"}},
      {"LinearRegressor", {}, {{"coefficients", Floats(3, 0.5F)}, {"targets", 1}}},
      {"LogSoftmax", {}, {{"axis", 1}}, {2, 3}, {"y"}, 11},
      {"MatMul", {floats({3, 2})}},
      {"MaxPool", {}, {{"kernel_shape", Ints{2, 3}}, {"ceil_mode", 1}}, image},
      {"Normalizer", {}, {{"norm", "L2"}}},
      {"Scaler", {}, {{"offset", Floats(3, 1)}, {"scale", Floats(3, 2)}}},
      {"Softmax"},
      {"ZipMap", {}, {{"classlabels_int64s", Ints{4, 5, 6}}}}};
  for (const char* op : {"ArgMax", "ArgMin"})
    all.push_back({op, {}, {{"axis", 1}, {"select_last_index", 1}}});
  for (const char* op : {"ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"})
    all.push_back({op, {ints({1})}, {{"keepdims", 0}}});
  return all;
}

}  // namespace

std::vector<std::string> onnx_examples() {
  std::vector<std::string> all;
  std::set<std::string> ops;
  for (const auto family : {elementwise, rearranging, layers_and_reductions}) {
    for (const Example& example : family()) {
      all.push_back(example.bytes());
      ops.insert(example.op);
    }
  }
  for (const std::string& op : layers::onnx_ops())
    require(ops.contains(op), "onnx_examples.cc has a model with " + op);
  return all;
}

std::string onnx_with_external_data(const std::string& location) {
  TensorProto weights = floats({3, 2});
  weights.clear_float_data();
  weights.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair("location", location), {"offset", "4"}}) {
    auto& entry = *weights.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return Example{"MatMul", {weights}}.bytes();
}

}  // namespace mpc::testing
