#include "mpc/passes/fusions.h"

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "mpc/ops/builtin.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/passes/sparse_rows.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using Match = std::vector<Tensor>;
using Names = std::vector<std::string>;

bool is(const Tensor& tensor, const OpDef& op) { return tensor.node()->op->name == op.name; }

const Tensor& operand(const Tensor& tensor, std::size_t index) {
  return tensor.node()->inputs[index];
}

// The operand of a binary op that is not `one`.
const Tensor& other_operand(const Tensor& tensor, const Tensor& one) {
  return operand(tensor, operand(tensor, 0).node() == one.node() ? 1 : 0);
}

// The root, and the softmax that is its first operand. Between them may lie the conversions that a
// module's result goes through.
Match with_softmax(const Tensor& root) {
  Match found{root, operand(root, 0)};
  const auto converts_exactly = [](const Tensor& x) {
    return (is(x, ops::to_real()) && x.type().fraction_bits == precise) ||
           (is(x, ops::to_fixed()) && earlier_bits(operand(x, 0)) == x.type().fraction_bits);
  };
  while (converts_exactly(found.back())) found.push_back(operand(found.back(), 0));
  return is(found.back(), ops::softmax()) ? found : Match();
}

class Fusion : public OpCompatSensiblePass {
 protected:
  using OpCompatSensiblePass::OpCompatSensiblePass;

  // A contract under which each slot holds one tensor. `inputs` has a letter for each, and the
  // attributes may have any value.
  OpCompat& expect(const OpDef& op, std::string_view inputs, void (*require)(InputOrOutputCompat&),
                   const Names& attributes = {}) {
    OpCompat& contract = add_op_compat(OpCompat(std::string(op.name)));
    for (const char slot : inputs) require(contract.add_input({slot}).is_tensor());
    for (const std::string& attribute : attributes) contract.add_attr(attribute);
    return contract.add_output("out").is_tensor().end();
  }

  void expect_conversions() {
    expect(ops::to_real(), "x", secret, {"fraction_bits"});
    expect(ops::to_fixed(), "x", secret, {"fraction_bits", "data", "axes", "weight_axes"});
  }

  static void secret(InputOrOutputCompat& slot) { slot.is_secret(); }
  static void real(InputOrOutputCompat& slot) { slot.has_kind(Kind::real); }
  static void secret_real(InputOrOutputCompat& slot) { slot.is_secret().has_kind(Kind::real); }
};

// The two commute, and pooling first leaves the ReLU fewer elements.
class ReluAfterMaxPool final : public Fusion {
 public:
  ReluAfterMaxPool() : Fusion("relu_after_max_pool") {
    expect(ops::max_pool2d(), "x", secret, {"window", "stride"});
    expect(ops::relu(), "x", secret);
  }

 private:
  Match match(const Tensor& root) const override {
    if (!is(root, ops::max_pool2d()) || !is(operand(root, 0), ops::relu())) return {};
    return {root, operand(root, 0)};
  }

  Tensor replace(const Match& found) const override {
    return relu(apply(ops::max_pool2d(), {operand(found[1], 0)}, found[0].node()->attributes));
  }
};

// relu(product + bias), where a reshape that keeps the last axis may follow the product.
class ProductRelu final : public Fusion {
 public:
  ProductRelu(std::string name, const OpDef& product, const OpDef& fused, const Names& attributes)
      : Fusion(std::move(name)), product_(product), fused_(fused) {
    expect(ops::relu(), "x", secret_real);
    expect(ops::add(), "xy", secret_real);
    expect(ops::reshape(), "x", secret_real, {"shape"});
    expect(product, "xy", secret_real, attributes);
    expect(fused, "xyz", secret_real, attributes);
  }

 private:
  Match match(const Tensor& root) const override {
    if (!is(root, ops::relu()) || !is(operand(root, 0), ops::add())) return {};
    const Tensor& total = operand(root, 0);
    for (const Tensor& term : total.node()->inputs) {
      if (is(term, product_)) return {root, total, term};
      if (!is(term, ops::reshape()) || !is(operand(term, 0), product_)) continue;
      const Tensor& product = operand(term, 0);
      const bool keeps_rows = term.shape().rank() > 0 && term.shape()[-1] == product.shape()[-1];
      if (keeps_rows && other_operand(total, term).shape().rank() <= 1) {
        return {root, total, term, product};
      }
    }
    return {};
  }

  Tensor replace(const Match& found) const override {
    const Node& product = *found.back().node();
    const Tensor& bias = other_operand(found[1], found[2]);
    return reshape(apply(fused_, {product.inputs[0], product.inputs[1], bias}, product.attributes),
                   found[0].shape().extents());
  }

  const OpDef& product_;
  const OpDef& fused_;
};

// The logarithm of a softmax needs no division, and no probability is rounded to zero.
class SoftmaxCrossEntropy final : public Fusion {
 public:
  SoftmaxCrossEntropy() : Fusion("softmax_cross_entropy") {
    expect(ops::cross_entropy(), "xy", secret, {"axis"});
    expect(ops::softmax(), "x", secret, {"axis"});
    expect(ops::softmax_cross_entropy(), "xy", secret, {"axis"});
    expect_conversions();
  }

 private:
  Match match(const Tensor& root) const override {
    return is(root, ops::cross_entropy()) ? with_softmax(root) : Match();
  }

  Tensor replace(const Match& found) const override {
    const Tensor& logits = operand(found.back(), 0);
    const auto axis_of = [&](const Tensor& op) {
      const auto axis = op.node()->attribute<std::int64_t>("axis");
      return static_cast<std::int64_t>(axis_index(logits.shape(), axis));
    };
    if (axis_of(found[0]) != axis_of(found.back())) {
      throw InputError(fmt::format("the softmax is along axis {}, but the loss along axis {}",
                                   axis_of(found.back()), axis_of(found[0])));
    }
    return apply(ops::softmax_cross_entropy(), {logits, operand(found[0], 1)},
                 {{"axis", axis_of(found[0])}});
  }
};

// log(softmax(x)) and log(1 + exp(x)), whose inner values may be too small or too large to hold.
class StableLogarithm final : public Fusion {
 public:
  StableLogarithm() : Fusion("stable_logarithm") {
    for (const auto op : {ops::log, ops::exp, ops::softplus}) expect(op(), "x", secret);
    for (const auto op : {ops::softmax, ops::log_softmax}) expect(op(), "x", secret, {"axis"});
    expect(ops::add(), "xy", [](InputOrOutputCompat&) {});
    expect_conversions();
  }

 private:
  Match match(const Tensor& root) const override {
    if (!is(root, ops::log())) return {};
    const Tensor& inner = operand(root, 0);
    if (!is(inner, ops::add())) return with_softmax(root);
    for (const Tensor& term : inner.node()->inputs) {
      const Type& other = other_operand(inner, term).type();
      if (is(term, ops::exp()) && !other.secret && other.bounds == Bounds(1, 1))
        return {root, inner, term};
    }
    return {};
  }

  Tensor replace(const Match& found) const override {
    const Node& last = *found.back().node();
    const OpDef& op = last.op == &ops::softmax() ? ops::log_softmax() : ops::softplus();
    const Tensor stable = apply_as_written(op, last.inputs, last.attributes, "");
    const int bits = found[0].type().fraction_bits;
    return stable.type().fraction_bits == bits ? stable : to_real(stable, {bits});
  }
};

// x * rate, for a public scalar that changes between runs: the one truncation that x was waiting
// for applies the rate too. With `through_scale`, so it does for the factor of scale(x) * rate,
// which is how a gradient ends.
class LearningRate final : public Fusion {
 public:
  explicit LearningRate(bool through_scale)
      : Fusion("learning_rate"), through_scale_(through_scale) {
    expect(ops::mul(), "xy", real);
    expect(ops::scale(), "x", real, {"factor"});
    expect(ops::scale_by(), "x", secret_real).add_input("y").is_tensor().is_public().is_bounded();
  }

 private:
  static bool is_rate(const Type& type) {
    return !type.secret && type.kind == Kind::real && type.shape.rank() == 0 &&
           type.bounds.low() != type.bounds.high();
  }
  static const Tensor& secret_factor(const Tensor& product) {
    return operand(product, operand(product, 0).type().secret ? 0 : 1);
  }

  Match match(const Tensor& root) const override {
    if (!is(root, ops::mul())) return {};
    const Tensor& x = secret_factor(root);
    if (!x.type().secret || !is_rate(other_operand(root, x).type())) return {};
    if (!through_scale_) return {root};
    return is(x, ops::scale()) ? Match{root, x} : Match();
  }

  Tensor replace(const Match& found) const override {
    const Tensor& x = secret_factor(found[0]);
    const Tensor& rate = other_operand(found[0], x);
    if (!through_scale_) return apply(ops::scale_by(), {x, rate});
    return apply(ops::scale_by(),
                 {operand(x, 0), scale(rate, x.node()->attribute<double>("factor"))});
  }

  bool through_scale_;
};

}  // namespace

const Passes& forward_fusions() {
  // Moving a ReLU behind a pool saves more than fusing it with the convolution, so that goes first.
  static const Passes passes{
      std::make_shared<ReluAfterMaxPool>(),
      std::make_shared<ProductRelu>("matmul_relu", ops::matmul(), ops::matmul_relu(), Names()),
      std::make_shared<ProductRelu>("conv2d_relu", ops::conv2d(), ops::conv2d_relu(),
                                    Names{"stride", "dilation", "groups"}),
      std::make_shared<SoftmaxCrossEntropy>(), std::make_shared<StableLogarithm>()};
  return passes;
}

const Passes& backward_fusions() {
  static const Passes passes{std::make_shared<LearningRate>(true),
                             std::make_shared<LearningRate>(false), std::make_shared<SparseRows>()};
  return passes;
}

}  // namespace mpc
