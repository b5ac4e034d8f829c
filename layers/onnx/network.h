#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "tercet/onnx.h"

// A file becomes a Network in three steps: `read_network`, `rewrite` and `fold`. If its weights are
// to be secret, `choose_weights` follows.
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
  /// The significant bits of the file's float type for its results.
  int digits = std::numeric_limits<double>::digits;
};

struct Network {
  /// The file, for errors.
  std::string path;
  std::int64_t opset = 0;
  std::vector<layers::OnnxInput> inputs{};
  Texts outputs{};
  /// The outputs that are neither a label beside scores nor a deviation.
  Texts predictions{};
  Texts classes{};
  /// Each after those whose outputs it reads.
  std::vector<Step> steps{};
  std::map<std::string, Array> constants{};
  /// The constants that only list the classes, or their positions.
  std::set<std::string> class_lists{};
  /// The constants that their owner keeps secret. All the rest is the architecture. Until
  /// `choose_weights` adds the others, they are those whose type and place show them to be weights.
  std::set<std::string> weights{};
  /// The weights that multiply data of any scale, and so need more fraction bits.
  std::set<std::string> factors{};
  /// The weights for which the owner's bounds do not hold.
  std::set<std::string> unbounded{};
};

/// Throws InputError, once, for all that is unsupported.
Network read_network(const std::string& path);
/// Replaces the ops that have weights in their attributes, or whose weights are better combined in
/// the clear, by plainer ones.
void rewrite(Network& network);
/// Computes, in the clear, each step that reads only constants, and drops what is then unused.
void fold(Network& network);
/// Drops the constants that no step reads and that are no output.
void drop_unused(Network& network);
/// Makes a weight of each constant that the parties can do without in the clear. `bounds` are those
/// that the owner declares for the weights.
void choose_weights(Network& network, const Bounds& bounds);

/// The architecture, and the reverse. Each weight comes back as an empty array.
Ints encode_architecture(const Network& network);
Network decode_architecture(const Ints& words);

}  // namespace mpc::onnx
