#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "mpc/engine/parties.h"
#include "mpc/graph/graph.h"

namespace mpc {

/// Runs graphs in the clear, through the ops' references. It holds everyone's inputs and states as
/// plain numbers. Only a comparison rounds its operands to their fraction bits, as sharing would.
class Interpreter {
 public:
  /// Sees each node's value, and returns the value to go on with. If it throws, nothing is stored.
  using Review =
      std::function<Array(const Tensor& tensor, std::span<const Array> operands, Array value)>;

  void feed(Party party, const Feed& feed);
  void assign(const std::string& state, const Type& type, const Array& values) {
    states_[state] = {type, values};
  }
  void release(const std::vector<std::string>& names);
  /// Opens every output, whoever it is meant for. The request must have `draws` if it has coins.
  RunReport run(const RunRequest& request, const Review& review = {});

 private:
  struct Held {
    Type type;
    Array values;
  };

  Array load(const Graph& graph, const Node& node) const;

  /// By name and owner.
  std::map<std::pair<std::string, std::optional<Party>>, Held> inputs_;
  std::map<std::string, Held> states_;
  /// Behind the draws that outlast a run: the `draws` of the first run that had one.
  std::optional<StreamKey> lasting_key_;
};

/// For each node, how many operands, new values and outputs it is. A state that the graph only
/// writes has none, and need not exist yet.
std::vector<std::size_t> count_reads(const Graph& graph);

}  // namespace mpc
