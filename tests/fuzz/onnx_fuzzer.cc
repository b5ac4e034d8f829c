// An input is a file that should hold an ONNX model. It is imported, and built on secret inputs.
#include <fuzzed_onnx.pb.h>

#include <filesystem>

#include "fuzz/message_mutator.h"
#include "fuzz/onnx_examples.h"
#include "layers/onnx/network.h"
#include "support/scratch_folder.h"

namespace mpc::testing {
namespace {

namespace fs = std::filesystem;

constexpr float outside_value = 7654.25F;

std::string repeated(float value) {
  std::string bytes;
  for (int i = 0; i < 16; ++i) bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  return bytes;
}

// The model's folder has a file of weights, and a link to one that lies outside.
const std::string& model_path() {
  static const ScratchFolder folder;
  static const std::string path = [] {
    fs::create_directory(folder.path() / "model");
    write_file(folder.path() / "model/weights", repeated(0.5F));
    write_file(folder.path() / "outside", repeated(outside_value));
    fs::create_symlink("../outside", folder.path() / "model/link");
    return folder.path() / "model/input.onnx";
  }();
  return path;
}

void check_network(const std::string& path) {
  onnx::Network network = onnx::read_network(path);
  for (const auto& [name, values] : network.constants) {
    require(
        values.size() < 2 || values.values() != std::vector<double>(values.size(), outside_value),
        "no file outside the model's folder is read");
  }
  onnx::rewrite(network);
  onnx::fold(network);
  const auto words = unless_refused(path, [&] {
    onnx::choose_weights(network, {-1, 1});
    return onnx::encode_architecture(network);
  });
  require(!words || onnx::encode_architecture(onnx::decode_architecture(*words)) == *words,
          "the other parties get the owner's architecture");
}

// Nothing if no caller could have such inputs.
std::optional<std::map<std::string, Tensor>> inputs_for(const layers::OnnxModel& model) {
  return unless_refused("", [&] {
    std::map<std::string, Tensor> inputs;
    for (auto [name, extents, kind] : model.inputs()) {
      std::ranges::replace_if(extents, [](std::int64_t extent) { return extent < 0; }, 2);
      inputs.emplace(name, input("x" + std::to_string(inputs.size()), extents,
                                 {.owner = 0, .bounds = {-4, 4}, .kind = kind}));
    }
    return inputs;
  });
}

/// Whether the model is imported and built.
bool try_model(std::string_view bytes) {
  const std::string& path = model_path();
  write_file(path, bytes);
  const auto model = unless_refused(path, [&] { return layers::OnnxModel(path); });
  if (!model) return false;
  check_network(path);
  const auto inputs = inputs_for(*model);
  const auto outputs =
      inputs ? unless_refused(path, [&] { return model->run(*inputs); }) : std::nullopt;
  if (!outputs) return false;
  for (const std::string& name : model->outputs())
    require(outputs->contains(name), "every output is made");
  return true;
}

std::vector<std::string> examples() {
  std::vector<std::string> all = onnx_examples();
  all.push_back(onnx_with_external_data("weights"));
  for (const std::string& bytes : all) {
    schema::ModelProto model;
    require(model.ParseFromString(bytes) && try_model(bytes),
            "the example of " + model.graph().node(0).op_type() + " is imported");
  }
  for (const char* location : {"../outside", "link"})
    all.push_back(onnx_with_external_data(location));
  return all;
}

// Feeds the model's last output to the node of an example.
void append(MessageMutator& mutator, schema::GraphProto& graph) {
  schema::ModelProto other;
  mutator.reseed(other);
  const std::string suffix = std::to_string(graph.node_size());
  for (schema::TensorProto constant : other.graph().initializer()) {
    *constant.mutable_name() += suffix;
    *graph.add_initializer() = constant;
  }
  schema::NodeProto& node = *graph.add_node() = other.graph().node(0);
  for (std::string& name : *node.mutable_input()) name += suffix;
  for (std::string& name : *node.mutable_output()) name += suffix;
  if (node.input_size() > 0) node.set_input(0, graph.output(0).name());
  if (node.input_size() > 1 && mutator.below(4) == 0)
    node.set_input(1 + mutator.below(node.input_size() - 1), graph.output(0).name());
  graph.mutable_output(0)->set_name(node.output(0));
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try_model(as_text(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  using schema::ModelProto;
  static MessageMutator mutator(ModelProto::default_instance(), examples(), {.least_power = 32});
  return mutator.mutate(data, size, room, seed, [](google::protobuf::Message& message) {
    schema::GraphProto& graph = *static_cast<ModelProto&>(message).mutable_graph();
    graph.output_size() > 0 && mutator.below(6) == 0 ? append(mutator, graph)
                                                     : mutator.change_something(message);
  });
}
