#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "tercet/onnx.h"

// A file becomes a Network in three steps: `read_network`, `rewrite` and `fold`.
namespace mpc::onnx {

using Ints = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;
using Attribute = std::variant<Array, Texts>;

/// The newest operator set whose tests we pass. A later one may change what an op means.
inline constexpr std::int64_t newest_opset = 29;

/// A node of an ONNX graph. An input or output that is left out has the name "".
struct Step {
  std::string op;
  std::string name;
  Texts inputs;
  Texts outputs;
  std::map<std::string, Attribute> attributes{};
};

struct Network {
  /// The file, for errors.
  std::string path;
  std::int64_t opset = 0;
  std::vector<layers::OnnxInput> inputs{};
  Texts outputs{};
  Texts classes{};
  /// Each after those whose outputs it reads.
  std::vector<Step> steps{};
  std::map<std::string, Array> constants{};
  /// The constants that an owner may keep secret. All the rest is the architecture.
  std::set<std::string> weights{};
  /// The weights that multiply data of any scale, and so need more fraction bits.
  std::set<std::string> factors{};
};

/// Throws InputError, once, for all that is unsupported.
Network read_network(const std::string& path);
/// Replaces the ops that have weights in their attributes, or whose weights are better combined in
/// the clear, by plainer ones.
void rewrite(Network& network);
/// Computes, in the clear, each step that reads only constants, and drops what is then unused.
void fold(Network& network);

/// The architecture, and the reverse. Each weight comes back as an empty array.
Ints encode_architecture(const Network& network);
Network decode_architecture(const Ints& words);

}  // namespace mpc::onnx
