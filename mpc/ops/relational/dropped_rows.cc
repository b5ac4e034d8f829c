#include "mpc/ops/relational/dropped_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "mpc/ops/builtin.h"
#include "mpc/ops/op_classes.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"
#include "tercet/statistics.h"

namespace mpc {
namespace {

using Bits = std::optional<Tensor>;

constexpr const char* way_to_plain_rows =
    "filter(x, table.mask) gives a plain tensor, with the table's rows first and then zeros";

[[noreturn]] void refuse_dropped_rows(std::string_view what) {
  throw InputError(fmt::format("{} would count the rows that a filter or a join has dropped; {}",
                               what, way_to_plain_rows));
}

Tensor unreshaped(const Tensor& x) {
  return x.node()->op == &ops::reshape() ? unreshaped(x.node()->inputs[0]) : x;
}

Tensor reshaped_bits(const Tensor& bits, const Ints& extents) {
  return bits.shape().extents() == extents ? bits : reshape(unreshaped(bits), extents);
}

// With further axes of extent 1 at its front or back.
Tensor in_rank(const Tensor& bits, std::int64_t rank, bool at_front) {
  Ints extents = bits.shape().extents();
  extents.insert(at_front ? extents.begin() : extents.end(), rank - bits.shape().rank(), 1);
  return reshaped_bits(bits, extents);
}

bool same_bits(const Bits& a, const Bits& b) {
  return a && b && a->shape() == b->shape() && unreshaped(*a).node() == unreshaped(*b).node();
}

Bits kept_in_both(const Bits& a, const Bits& b) {
  if (!a || !b) return a ? a : b;
  return same_bits(a, b) ? *a : *a & *b;
}

bool varies_along(const Tensor& bits, const Ints& axes) {
  return std::ranges::any_of(axes, [&](std::int64_t axis) { return bits.shape()[axis] > 1; });
}

// The bits for x in another shape. They keep extent 1 on the first and last axes wherever they can,
// since that is how later ops tell the rows from the columns.
Tensor bits_for_reshape(const Tensor& bits, const Shape& from, const Shape& to) {
  if (bits.shape().size() == 1) return reshaped_bits(bits, Ints(to.rank(), 1));
  Ints dense = from.extents();
  std::int64_t before = 1;
  std::int64_t after = 1;
  for (std::size_t i = 0; bits.shape().extents()[i] == 1; ++i) before *= std::exchange(dense[i], 1);
  for (std::size_t i = dense.size() - 1; bits.shape().extents()[i] == 1; --i)
    after *= std::exchange(dense[i], 1);
  Ints extents = to.extents();
  for (std::size_t i = 0; before % extents[i] == 0; ++i) before /= std::exchange(extents[i], 1);
  for (std::size_t i = extents.size() - 1; after % extents[i] == 0; --i)
    after /= std::exchange(extents[i], 1);
  if (Shape(extents).size() == bits.shape().size()) return reshaped_bits(bits, extents);
  const std::int64_t count = Shape(dense).size();
  const Tensor middle = reshape(broadcast_to(bits, dense), {1, count, 1});
  return reshape(broadcast_to(middle, {before, count, after}), extents);
}

// One op on operands of which some have dropped rows.
class MarkedOp {
 public:
  MarkedOp(const OpDef& op, const std::vector<Tensor>& operands, const Attributes& attributes,
           const std::string& name)
      : operands_(operands), result_(apply(op, each(all_places), attributes, name)) {}

  Tensor result() const {
    if (is_elementwise(node()) || is(" broadcast ")) return elementwise();
    if (is(" reshape "))
      return marked(bits_for_reshape(bits(), operands_[0].shape(), result_.shape()));
    if (is(" transpose ")) return marked(apply(ops::transpose(), {bits()}, node().attributes));
    if (is(" concat ")) return marked(concatenated());
    if (is(" matmul ")) return product();
    if (is(" state ")) return stored();
    if (is(" sum mean min max ") && operands_.size() == 1 &&
        reduces_dropped_rows(operands_[0], axes()))
      return reduced();
    if (is(" sum mean min max argmin argmax mean_square normalize ")) return within_rows(axes());
    if (is(" slice cumsum softmax log_softmax cross_entropy softmax_cross_entropy "))
      return within_rows({node().attribute<std::int64_t>("axis")});
    if (is(" conv2d max_pool2d ") && only_marked(0)) return within_rows({1, 2, 3});
    if (is(" one_hot take ") && only_marked(0)) return marked(in_rank(bits(), rank(), false));
    if (is(" take ") && only_marked(1) && !varies_along(bits(1), {0}) &&
        rank() >= bits(1).shape().rank())
      return marked(in_rank(bits(1), rank(), true));
    refuse_dropped_rows(node().describe());
  }

 private:
  const Node& node() const { return *result_.node(); }
  bool is(std::string_view names) const { return is_one_of(node(), names); }
  std::int64_t rank() const { return result_.shape().rank(); }
  const Ints& axes() const { return node().attribute<Ints>("axes"); }
  Tensor bits(std::size_t operand = 0) const { return kept_rows(operands_[operand]).value(); }
  Tensor marked(const Bits& kept) const { return with_dropped_rows(result_, kept); }
  Tensor again(const std::vector<Tensor>& operands) const {
    return with_operands(node(), operands);
  }

  std::vector<Tensor> each(const std::function<Tensor(const Tensor&)>& change) const {
    std::vector<Tensor> changed;
    std::ranges::transform(operands_, std::back_inserter(changed), change);
    return changed;
  }

  bool only_marked(std::size_t operand) const {
    const auto is_marked = [](const Tensor& x) { return kept_rows(x).has_value(); };
    return is_marked(operands_[operand]) && std::ranges::count_if(operands_, is_marked) == 1;
  }

  Bits kept_in_all(std::int64_t to_rank) const {
    Bits all;
    for (const Tensor& operand : operands_) {
      if (const Bits kept = kept_rows(operand))
        all = kept_in_both(all, in_rank(*kept, to_rank, true));
    }
    return all;
  }

  // A dropped row must not be what lies outside a domain, or overflows.
  Tensor elementwise() const {
    const Bits kept = kept_in_all(rank());
    if (!is(" log reciprocal sqrt rsqrt pow divide exp ")) return marked(kept);
    std::vector<Tensor> safe = node().inputs;
    if (safe.back().type().secret) safe.back() = where(kept.value(), safe.back(), 1);
    return with_dropped_rows(again(safe), kept);
  }

  // For an op that works along `axes`, and may remove them.
  Tensor within_rows(const Ints& axes) const {
    const Tensor kept = kept_in_all(operands_[0].shape().rank()).value();
    if (varies_along(kept, axes)) refuse_dropped_rows(node().describe());
    const bool removes = rank() < kept.shape().rank();
    return marked(reshaped_bits(kept, reduced_shape(kept.shape(), axes, !removes).extents()));
  }

  Tensor reduced() const {
    if (is(" sum ")) return again({zero_if_dropped(operands_[0])});
    const MaskedReduceOptions options{axes(), node().attribute<bool>("keepdims"), bits(),
                                      node().name};
    if (is(" mean ")) return mean(node().inputs[0], options);
    return is(" min ") ? min(node().inputs[0], options) : max(node().inputs[0], options);
  }

  Tensor concatenated() const {
    const std::size_t axis = axis_index(result_.shape(), node().attribute<std::int64_t>("axis"));
    const Tensor one = *kept_rows(
        *std::ranges::find_if(operands_, [](const Tensor& x) { return kept_rows(x).has_value(); }));
    const auto is_alike = [&](const Tensor& x) {
      return same_bits(kept_rows(x).value_or(one), one);
    };
    const bool adds_rows =
        one.shape().extents()[axis] > 1 || (one.shape().size() == 1 && axis == 0);
    if (!adds_rows && std::ranges::all_of(operands_, is_alike)) return one;

    Ints extents(rank(), 1);
    for (const Tensor& operand : operands_) {
      const Shape own = kept_rows(operand).value_or(one).shape();
      for (std::int64_t i = 0; i < rank(); ++i) extents[i] = std::max(extents[i], own[i]);
    }
    return again(each([&](const Tensor& operand) {
      extents[axis] = operand.shape().extents()[axis];
      return broadcast_to(kept_rows(operand).value_or(to_bit(constant(1))), extents);
    }));
  }

  Tensor product() const {
    std::vector<Tensor> factors = node().inputs;
    Bits kept;
    for (std::size_t i = 0; i < 2; ++i) {
      const Ints inner{-1 - static_cast<std::int64_t>(i)};
      if (reduces_dropped_rows(operands_[i], inner)) {
        factors[i] = zero_if_dropped(operands_[i]);
      } else {
        kept = kept_in_both(kept, kept_rows(operands_[i]));
      }
    }
    return with_dropped_rows(again(factors), kept);
  }

  Tensor stored() const {
    const bool anonymous = node().attribute<bool>("anonymous");
    return marked(state(node().name + " (rows)", bits(), {.anonymous = anonymous}));
  }

  const std::vector<Tensor>& operands_;
  Tensor result_;
};

const OpDef& dropped_rows_mark() {
  static const OpDef op{
      .name = "mpc_table_rows",
      .summary = "x, of which only the places where `kept` is set count",
      .arity = {2},
      .infer = [](const Node& node) { return node.operand(0); },
      .apply_within =
          [](const OpDef& inner, const std::vector<Tensor>& operands, const Attributes& attributes,
             const std::string& name) {
            return MarkedOp(inner, operands, attributes, name).result();
          },
  };
  return op;
}

}  // namespace

Tensor with_dropped_rows(const Tensor& x, const std::optional<Tensor>& kept) {
  if (!kept) return x;
  const Bits all = kept_in_both(kept_rows(x), in_rank(*kept, x.shape().rank(), false));
  return apply(dropped_rows_mark(), {all_places(x), all.value()}, {}, x.name());
}

std::optional<Tensor> kept_rows(const Tensor& x) {
  return x.node()->op == &dropped_rows_mark() ? Bits(x.node()->inputs[1]) : std::nullopt;
}

Tensor row_bits(const Tensor& x) {
  const Tensor kept = kept_rows(x).value();
  if (x.shape().rank() > 0 && kept.shape().size() == x.shape()[0] &&
      kept.shape()[0] == x.shape()[0])
    return reshaped_bits(kept, {x.shape()[0]});
  throw InputError(
      "a tensor has rows that a filter or a join has dropped, but they do not lie along its first "
      "axis; transpose it, or take a statistic over them");
}

Tensor all_places(const Tensor& x) { return kept_rows(x) ? x.node()->inputs[0] : x; }

Tensor zero_if_dropped(const Tensor& x) {
  const Bits kept = kept_rows(x);
  if (!kept) return x;
  return x.type().kind == Kind::bit ? *kept & all_places(x) : where(*kept, all_places(x), 0);
}

// Of a single row, the bits do not show where the rows lie. Its first axis is taken for them.
bool reduces_dropped_rows(const Tensor& x, const Ints& axes) {
  const Bits kept = kept_rows(x);
  if (!kept || axes.empty()) return false;
  if (kept->shape().size() == 1) return x.shape()[0] == 1 && axis_flags(x.shape(), axes)[0];
  if (!varies_along(*kept, axes)) return false;
  if (reduced_shape(kept->shape(), axes, true).size() > 1)
    refuse_dropped_rows("a total over tensors of different rows");
  return true;
}

std::string row_count_of(const std::string& output) { return "the number of rows of " + output; }

Program with_rows_first(const Program& reveal) {
  Program whole(reveal.name());
  for (const auto& [name, value, to] : reveal.outputs()) {
    if (!kept_rows(value)) {
      whole.reveal(name, value, {to});
      continue;
    }
    const auto [rows, present] = filter(all_places(value), row_bits(value));
    whole.reveal(name, rows, {to}).reveal(row_count_of(name), count(present), {to});
  }
  return whole;
}

void require_no_dropped_rows(const Tensor& x, const std::string& program) {
  if (!kept_rows(x)) return;
  throw InputError(fmt::format(
      "program '{}' would store or reveal the rows that a filter or a join has dropped; use the "
      "session's reveal, which leaves them out, or {}",
      program, way_to_plain_rows));
}

}  // namespace mpc
