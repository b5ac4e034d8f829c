#include "mpc/ops/precise/rules.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "mpc/core/precise.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/op_classes.h"
#include "mpc/ops/precise/decisions.h"
#include "mpc/ops/precise/functions.h"

namespace mpc {
namespace {

using PreciseRule = std::function<Lowered(Lowering&, const Node&, std::span<const Wire>)>;

std::vector<Gain> gain_for_each(std::span<const Wire> operands, double factor) {
  std::vector<Gain> gains;
  while (gains.size() < operands.size()) gains.push_back({gains.size(), factor});
  return gains;
}

// The op's own lowering, in which an element of the result has at most so many of each operand.
PreciseRule adding(double (*terms)(const Node&)) {
  return [terms](Lowering& plan, const Node& node, std::span<const Wire> operands) {
    return Lowered{node.op->lower(plan, node, operands), gain_for_each(operands, terms(node))};
  };
}

double one_term(const Node& /*node*/) { return 1; }

// What mixed precision has computed is not held to the promise.
double no_terms(const Node& /*node*/) { return 0; }

Lowered narrowing(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  return adding(node.attribute<bool>("data") ? one_term : no_terms)(plan, node, operands);
}

double all_terms(const Node& node) {
  const auto size = [](const Tensor& x) { return x.shape().size(); };
  return static_cast<double>(size(std::ranges::max(node.inputs, {}, size)));
}

double terms_of_sum(const Node& node) {
  return all_terms(node) / static_cast<double>(std::max<std::int64_t>(node.type.shape.size(), 1));
}

double terms_of_matmul(const Node& node) { return static_cast<double>(node.operand(0).shape[-1]); }

// A third operand is added. One public number is never rounded as a factor.
PreciseRule multiplying(double (*terms)(const Node&), bool elementwise = false) {
  return [=](Lowering& plan, const Node& node, std::span<const Wire> operands) {
    Lowered lowered{node.op->lower(plan, node, operands)};
    for (std::size_t i = 0; i < 2; ++i) {
      const std::size_t own = i % operands.size();
      const Lowering::Facts facts = plan.facts(operands[own]);
      if (!facts.secret && is_point(facts.bounds) && elementwise) continue;
      lowered.gains.push_back({own, terms(node), {operands[(1 - i) % operands.size()]}});
    }
    if (operands.size() > 2) lowered.gains.push_back({2});
    return lowered;
  };
}

// Only that operand is moved, and the others say where.
PreciseRule moving(std::size_t operand, double (*terms)(const Node&)) {
  return [=](Lowering& plan, const Node& node, std::span<const Wire> operands) {
    return Lowered{node.op->lower(plan, node, operands), {{operand, terms(node)}}};
  };
}

double factor_of_scale(const Node& node) {
  return std::abs(node.attribute<double>("factor") / node.attribute<double>("divisor"));
}

double slope_of_normalize(const Node& node) {
  return 2 * (1 + std::sqrt(all_terms(node))) / node.attribute<double>("eps");
}

double terms_of_ids(const Node& node) { return static_cast<double>(node.operand(0).shape.size()); }

double terms_of_join(const Node& node) {
  return node.attribute<bool>("adjoint") ? all_terms(node) : 1;
}

std::map<const OpDef*, PreciseRule> all_precise_rules() {
  std::map<const OpDef*, PreciseRule> rules;
  const auto give = [&](const PreciseRule& rule, std::initializer_list<const OpDef& (*)()> all) {
    for (const auto op : all) rules[&op()] = rule;
  };
  give(adding(one_term), {ops::add,       ops::sub,   ops::mean, ops::reshape,    ops::broadcast,
                          ops::transpose, ops::slice, ops::pad,  ops::concat,     ops::take,
                          ops::where,     ops::relu,  ops::abs,  ops::minimum,    ops::maximum,
                          ops::clip,      ops::min,   ops::max,  ops::max_pool2d, ops::check_range,
                          ops::to_real,   ops::decay});
  give([](Lowering& plan, const Node& node,
          std::span<const Wire> x) { return Lowered{node.op->lower(plan, node, x)}; },
       {ops::sign});
  give(adding(terms_of_sum), {ops::sum});
  give(adding(all_terms), {ops::cumsum});
  give(adding(slope_of_normalize), {ops::normalize});
  give(adding(factor_of_scale), {ops::scale});
  give(multiplying(one_term, /*elementwise=*/true),
       {ops::mul, ops::square, ops::scale_by, ops::times_rate, ops::mean_square});
  give(multiplying(terms_of_matmul), {ops::matmul, ops::matmul_relu});
  give(multiplying(all_terms),
       {ops::conv2d, ops::conv2d_relu, ops::conv2d_input_gradient, ops::conv2d_filter_gradient});
  give(moving(0, one_term), {ops::sort_by, ops::order_statistics});
  give(moving(1, terms_of_ids), {ops::add_rows});
  give(moving(1, all_terms), {ops::max_pool2d_route});
  give(moving(2, terms_of_join), {ops::join_rows});

  give(precise_comparison,
       {ops::less, ops::less_equal, ops::greater, ops::greater_equal, ops::equal, ops::not_equal});
  give(precise_rounding, {ops::floor, ops::ceil, ops::round, ops::to_integer});
  give(adding(no_terms), {ops::fallback});
  give(narrowing, {ops::to_fixed});

  give(precise_exp, {ops::exp});
  give(precise_log, {ops::log});
  give(precise_power, {ops::reciprocal, ops::sqrt, ops::rsqrt, ops::pow});
  give(precise_quotient, {ops::divide});
  give(precise_curve, {ops::sigmoid, ops::tanh, ops::softplus, ops::erf, ops::gelu});
  give(precise_softmax, {ops::softmax, ops::log_softmax, ops::softmax_cross_entropy});
  give(precise_cross_entropy, {ops::cross_entropy});
  return rules;
}

}  // namespace

Lowered lower_secret(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  static const std::map<const OpDef*, PreciseRule> rules = all_precise_rules();
  const bool precise_result = is_precise(node.type.fraction_bits);
  const bool precise_operand = std::ranges::any_of(
      node.inputs, [](const Tensor& x) { return is_precise(x.type().fraction_bits); });
  if (!precise_result && !precise_operand) return {node.op->lower(plan, node, operands)};
  if (node.type.shape.size() == 0) return {plan.number(0, 0)};

  std::vector<Wire> taken(operands.begin(), operands.end());
  // Integers that choose among the reals stay as they are, and some ops convert only their result.
  if (!precise_operand && is_one_of(node, " take add_rows ")) {
    taken[1] = plan.settle(taken[1], precise);
  } else if (!precise_operand && !is_one_of(node, " where sort_by join_rows mean scale to_real ")) {
    for (Wire& operand : taken) {
      if (plan.facts(operand).secret) operand = plan.settle(operand, precise);
    }
  }
  const auto rule = rules.find(node.op);
  Lowered lowered = rule != rules.end() ? rule->second(plan, node, taken)
                                        : Lowered{node.op->lower(plan, node, taken),
                                                  gain_for_each(taken, infinity)};
  // Nothing passes on to a result that is not precise, so its operands are promised.
  if (!precise_result)
    std::erase_if(lowered.gains, [](const Gain& gain) { return gain.factor != 0; });
  return lowered;
}

}  // namespace mpc
