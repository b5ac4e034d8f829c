#pragma once

#include <span>
#include <string_view>

#include "mpc/graph/lowering.h"
#include "mpc/graph/node.h"

namespace mpc {

/// A wire with operators, so that a lowering reads like its formula. The members are those of
/// Lowering, which documents them.
class Expr {
 public:
  Expr(Lowering& plan, Wire wire) : plan_(&plan), wire_(wire) {}

  /// An operand of `node`. A secret one is settled, so it may be used any number of times.
  static Expr operand(Lowering& plan, std::span<const Wire> operands, std::size_t index);
  /// The same, repeated to the shape of the node's result.
  static Expr broadcast(Lowering& plan, const Node& node, std::span<const Wire> operands,
                        std::size_t index);

  Lowering& plan() const { return *plan_; }
  operator Wire() const { return wire_; }

  std::size_t size() const { return plan_->facts(wire_).size; }
  bool secret() const { return plan_->facts(wire_).secret; }
  int fraction_bits() const { return plan_->facts(wire_).fraction_bits; }
  Bounds bounds() const { return plan_->facts(wire_).bounds; }

  /// A public number for each element of this.
  Expr number(double value) const { return with(plan_->number(value, size())); }
  Expr scale(double factor, double divisor, int bits) const {
    return with(plan_->scale(wire_, factor, divisor, bits));
  }
  Expr sum(const Shape& shape, const Ints& axes) const {
    return with(plan_->sum(wire_, shape, axes));
  }
  Expr gather(const View& view) const { return with(plan_->gather(wire_, view)); }
  Expr settle(int bits) const { return with(plan_->settle(wire_, bits)); }
  Expr settle() const { return settle(fraction_bits()); }
  Expr require(const Bounds& bounds, std::string_view complaint) const {
    return with(plan_->require(wire_, bounds, complaint));
  }
  Expr assume(const Bounds& bounds) const { return with(plan_->assume(wire_, bounds)); }
  Expr words() const { return with(plan_->words(wire_)); }
  Expr from_words(int bits, const Bounds& bounds) const {
    return with(plan_->from_words(wire_, bits, bounds));
  }
  Expr negative() const { return with(plan_->negative(wire_)); }
  Expr where_positive(Expr test, bool settled) const {
    return with(plan_->where_positive(test, wire_, settled));
  }
  Expr relu() const { return with(plan_->relu(wire_)); }
  Expr log2() const { return with(plan_->log2(wire_)); }
  Expr exp2(int bits) const { return with(plan_->exp2(wire_, bits)); }
  Expr series(const FourierSeries& table, const Bounds& range, int bits) const {
    return with(plan_->series(wire_, table, range, bits));
  }

  friend Expr operator+(Expr x, Expr y) { return x.with(x.plan_->add(x, y)); }
  friend Expr operator-(Expr x, Expr y) { return x.with(x.plan_->subtract(x, y)); }
  friend Expr operator*(Expr x, Expr y) { return x.with(x.plan_->multiply(x, y)); }
  friend Expr operator+(Expr x, double y) { return x + x.number(y); }
  friend Expr operator-(Expr x, double y) { return x - x.number(y); }
  friend Expr operator-(double x, Expr y) { return y.number(x) - y; }
  friend Expr operator*(double x, Expr y) { return y * y.number(x); }
  friend Expr operator-(Expr x) { return -1 * x; }

 private:
  Expr with(Wire wire) const { return {*plan_, wire}; }

  Lowering* plan_;
  Wire wire_;
};

/// [x < y].
inline Expr less(Expr x, Expr y) { return (x - y).negative(); }

/// `yes` where `bit` is 1 and `no` where it is 0. Any of the three may be public, and the one that
/// is not chosen may be garbage.
Expr select(Expr bit, Expr yes, Expr no, int fraction_bits);

}  // namespace mpc
