#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/core/axes.h"
#include "tercet/attributes.h"
#include "tercet/tensor.h"

namespace mpc {

struct OpDef;
struct Supplier;

/// Where the values of an input come from, if the session feeds it unasked.
struct Supply {
  std::shared_ptr<const Supplier> supplier;
  /// Which of the supplier's inputs it is.
  std::size_t part = 0;
};

/// What a Tensor refers to: one op applied to other tensors.
struct Node {
  Node(const OpDef& definition, std::vector<Tensor> operands, Attributes settings,
       std::string label);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Frees a graph of any depth without recursion.
  ~Node();

  /// A node holds every attribute that its op declares, with the declared type.
  template <class T>
  const T& attribute(std::string_view key) const {
    return std::get<T>(attributes.find(key)->second);
  }
  const Type& operand(std::size_t index) const { return inputs[index].type(); }
  /// "mpc_mean", or "mpc_mean 'loss'" if it has a name.
  std::string describe() const;

  const OpDef* op;
  std::vector<Tensor> inputs;
  Attributes attributes;
  std::string name;
  Type type;

  // These are for the caller's session. They reach no party, and no digest.
  /// Those of a secret real. Of integers and bits, the most of the secret reals that they come
  /// from.
  int ancestral_bits = 0;
  Supply supply{};
  /// It is costly, so a session that computes it for a reveal keeps its shares.
  bool worth_keeping = false;
};

/// An attribute that any node may have. It is true, and makes the result precise although no
/// operand is a secret real.
inline constexpr const char* precise_attribute = "precise";

/// Builds a node. Attributes that are left out take their defaults. Throws ShapeError or
/// InputError, naming the op, if the operands or attributes do not suit it.
Tensor apply(const OpDef& op, std::vector<Tensor> inputs, Attributes attributes = {},
             std::string name = {});
/// While one lives, `apply` on this thread lets it change the operands of each op first. The latest
/// one counts, and a null one changes nothing.
class OperandConversion {
 public:
  using Rule = void (*)(const OpDef& op, std::vector<Tensor>& operands);

  explicit OperandConversion(Rule rule);
  OperandConversion(const OperandConversion&) = delete;
  OperandConversion& operator=(const OperandConversion&) = delete;
  ~OperandConversion();

  static Rule current();

 private:
  Rule outer_;
};

/// `apply` for a node that has been built before. `apply` would choose its `precise_attribute`
/// anew, and so might give it another type.
Tensor apply_as_written(const OpDef& op, std::vector<Tensor> inputs, Attributes attributes,
                        std::string name);
/// The same op, attributes and name on other operands.
Tensor with_operands(const Node& node, std::vector<Tensor> inputs);

/// The fraction bits that x has as a secret real. Integers and bits become precise, unless they
/// come from fixed point alone.
int bits_as_real(const Tensor& x);

/// A copy of an input that the first run to read it has fed by `supply`.
Tensor supplied(const Tensor& input, Supply supply);
/// A copy of a source of integers or bits, as if it came from reals with those fraction bits.
Tensor with_ancestral_bits(const Tensor& source, int bits);
/// A copy of a computed tensor that is `worth_keeping`.
Tensor worth_keeping(const Tensor& value);

}  // namespace mpc
