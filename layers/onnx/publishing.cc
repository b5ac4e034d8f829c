// How an owner tells the other parties its model's architecture.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "layers/onnx/network.h"
#include "tercet/error.h"

namespace mpc::onnx {
namespace {

using Json = nlohmann::json;

constexpr int architecture_version = 2;
// What one message of the handshake holds.
constexpr std::size_t most_architecture_bytes = (std::size_t{1} << 24) - 64;

Json json_of(const Array& array) {
  const bool real = array.kind() == Kind::real;
  return Json::array(
      {array.shape().extents(), real,
       real ? Json(array.values()) : Json(Ints(array.integers().begin(), array.integers().end()))});
}

Array array_from(const Json& json) {
  const Shape shape = json.at(0).get<Ints>();
  return json.at(1).get<bool>() ? Array(shape, json.at(2).get<std::vector<double>>())
                                : Array(shape, json.at(2).get<Ints>());
}

Json json_of(const Step& step) {
  Json arrays = Json::object();
  Json texts = Json::object();
  for (const auto& [name, value] : step.attributes) {
    const Array* array = std::get_if<Array>(&value);
    array != nullptr ? arrays[name] = json_of(*array) : texts[name] = std::get<Texts>(value);
  }
  return Json::array({step.op, step.name, step.inputs, step.outputs, arrays, texts, step.digits});
}

Step step_from(const Json& json) {
  Step step{json.at(0).get<std::string>(), json.at(1).get<std::string>(), json.at(2).get<Texts>(),
            json.at(3).get<Texts>()};
  for (const auto& each : json.at(4).items())
    step.attributes.emplace(each.key(), array_from(each.value()));
  for (const auto& each : json.at(5).items())
    step.attributes.emplace(each.key(), each.value().get<Texts>());
  step.digits = json.at(6).get<int>();
  return step;
}

}  // namespace

Ints encode_architecture(const Network& network) {
  Json json{{"version", architecture_version},    {"opset", network.opset},
            {"outputs", network.outputs},         {"classes", network.classes},
            {"weights", network.weights},         {"factors", network.factors},
            {"predictions", network.predictions}, {"unbounded", network.unbounded}};
  for (const auto& [name, extents, kind] : network.inputs)
    json["inputs"].push_back(Json::array({name, extents, kind == Kind::real}));
  for (const Step& step : network.steps) json["steps"].push_back(json_of(step));
  for (const auto& [name, values] : network.constants)
    json["constants"][name] = json_of(network.weights.contains(name) ? Array() : values);

  const std::vector<std::uint8_t> bytes = Json::to_cbor(json);
  if (bytes.size() > most_architecture_bytes)
    throw LimitError(network.path + " takes more than 16 MiB without its weights, the limit");
  Ints words((bytes.size() + 7) / 8);
  std::ranges::copy(std::as_bytes(std::span(bytes)),
                    std::as_writable_bytes(std::span(words)).begin());
  return words;
}

Network decode_architecture(const Ints& words) try {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
  Json json = Json::from_cbor(bytes, bytes + 8 * words.size(), false);
  if (json.at("version") != architecture_version)
    throw PeerError("the model's owner runs another release of Tercet; run one release");
  Network network{.path = "the ONNX model",
                  .opset = json.at("opset").get<std::int64_t>(),
                  .outputs = json.at("outputs").get<Texts>(),
                  .predictions = json.at("predictions").get<Texts>(),
                  .classes = json.at("classes").get<Texts>(),
                  .weights = json.at("weights").get<std::set<std::string>>(),
                  .factors = json.at("factors").get<std::set<std::string>>(),
                  .unbounded = json.at("unbounded").get<std::set<std::string>>()};
  for (const Json& input : json["inputs"]) {
    network.inputs.push_back({input.at(0).get<std::string>(), input.at(1).get<Ints>(),
                              input.at(2).get<bool>() ? Kind::real : Kind::integer});
  }
  for (const Json& step : json["steps"]) network.steps.push_back(step_from(step));
  for (const auto& each : json["constants"].items())
    network.constants.emplace(each.key(), array_from(each.value()));
  return network;
} catch (const Json::exception&) {
  throw PeerError("the model's owner sent a malformed architecture; run one release of Tercet");
}

}  // namespace mpc::onnx
