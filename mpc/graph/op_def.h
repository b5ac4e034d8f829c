#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "mpc/core/axes.h"
#include "mpc/graph/lowering.h"
#include "mpc/graph/node.h"
#include "tercet/attributes.h"

namespace mpc {

struct Arity {
  std::size_t least = 0;
  std::size_t most = least;
};
inline constexpr Arity one_or_more{1, std::numeric_limits<std::size_t>::max()};

/// Where the value of a node that is not computed comes from. A `coin` is drawn in public, and
/// `hidden_ranks` are drawn as shares.
enum class Source : std::uint8_t { none, input, state, coin, hidden_ranks };

/// Operand shapes and attributes that an op accepts.
struct OpExample {
  std::vector<Shape> shapes;
  Attributes attributes{};
  /// The kinds that the first operands must have. The others may have any.
  std::vector<Kind> kinds{};
};

/// Everything about one op. Serialisation, autograd, the planner, the op reference and the
/// conformance tests read this record and know no op by name.
struct OpDef {
  std::string_view name;
  /// One line for the op reference.
  std::string_view summary;
  Arity arity{};
  /// Whether public operands may stand beside secret ones.
  bool mixes_secrecy = true;
  /// Whether `infer` refuses operands that are all public, as it must if `reference` can differ
  /// between hosts.
  bool needs_secret = false;
  /// Whether `infer` reads every element of an operand that is a constant.
  bool scans_constants = false;
  /// Every attribute, with its default.
  Attributes defaults{};
  Source source = Source::none;

  /// The result's type and interval, from a node that lacks only those.
  Type (*infer)(const Node& node) = nullptr;
  /// The result in the clear, in double precision or exact integers. It also computes public nodes,
  /// so it must give the same bits on every host.
  Array (*reference)(const Node& node, std::span<const Array> operands) = nullptr;
  /// The result on shares, when an operand is secret.
  Wire (*lower)(Lowering& plan, const Node& node, std::span<const Wire> operands) = nullptr;
  /// The gradient for one operand, written in other ops, given the result and its gradient.
  Tensor (*gradient)(const Tensor& result, const Tensor& upstream, std::size_t operand) = nullptr;
  /// How many of its operands have one. It only checks the others.
  std::size_t differentiable = std::numeric_limits<std::size_t>::max();
  /// Only for an op that marks a tensor, and stays around whatever is computed from it. `apply`
  /// calls it in place of building a node on such an operand.
  Tensor (*apply_within)(const OpDef& op, const std::vector<Tensor>& operands,
                         const Attributes& attributes, const std::string& name) = nullptr;
  /// How far a secret real result can be from the reference on the same encoded operands.
  double error_ulps = 0;
  /// The same as a fraction of the result, in addition.
  double error_relative = 0;
  /// Where its arguments must lie, in words, if not everywhere. Outside, a run ends with
  /// RangeError.
  std::string_view domain{};
  /// Where tests draw its operands from: inside the domain, with results that fit.
  Bounds sample_domain{};
  /// Uses of the op, built around any three extents. Null if not all operands of those shapes would
  /// do.
  std::vector<OpExample> (*examples)(std::int64_t a, std::int64_t b, std::int64_t c) = nullptr;

  /// Null for an attribute that its nodes cannot have.
  const Attribute* default_of(std::string_view key) const;
};

/// The ops that a program may name.
class Registry {
 public:
  void add(const OpDef& op);
  /// Throws InputError if there is no such op.
  const OpDef& at(std::string_view name) const;
  const std::map<std::string_view, const OpDef*>& ops() const { return ops_; }

 private:
  std::map<std::string_view, const OpDef*> ops_;
};

}  // namespace mpc
