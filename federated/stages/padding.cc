#include "federated/stages/padding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "federated/stages/row_places.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/walk.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

// What a tensor holds in the places of the rows that a contributor lacks.
struct Padding {
  RowPlaces places{};
  /// The one number, if it is known.
  std::optional<Array> value{};
  /// Or the tensor that a mask has put there.
  const Node* filler = nullptr;

  bool is_zero() const { return value && value->item() == 0; }
};

struct Origin {
  /// A contributor input that it is computed from, if any. A padded one comes first.
  const DataInput* data = nullptr;
  /// Whether it is computed from a `rows_present`.
  bool masked = false;
  /// Whether it is computed from the number of contributors, and whether from a state.
  bool counted = false;
  bool stored = false;
  std::vector<Padding> paddings{};
};

std::optional<Array> only_value_of(const Tensor& tensor) {
  const Node& node = *tensor.node();
  if (is_one_of(node, " constant ") && tensor.shape().size() == 1)
    return node.attribute<Array>("value").reshaped({});
  if (!is_point(node.type.bounds) || node.type.bounds.magnitude() > 0x1p53) return std::nullopt;
  return as_kind(Array(node.type.bounds.low()), node.type.kind);
}

// Of two slices that lie alike, the later one lacks a row wherever the earlier one does.
void add_places(std::vector<RowPlaces>& all, const RowPlaces& places) {
  for (RowPlaces& known : all) {
    RowPlaces shifted = places;
    if (places.count > 0) shifted.first = known.first;
    if (shifted != known) continue;
    known.first = std::max(known.first, places.first);
    return;
  }
  all.push_back(places);
}

class PaddingCheck {
 public:
  PaddingCheck(const Stages& stages, bool as_written) : stages_(stages), as_written_(as_written) {}

  void run() {
    const auto is_exact = [](const DataInput& input) { return input.rows == Rows::exactly; };
    if (std::ranges::all_of(stages_.inputs, is_exact)) return;
    follow(stages_.work);
    for (std::size_t i = 0; i < stages_.aggregates.size(); ++i)
      totals_.emplace(aggregate_prefix + std::to_string(i), origin_of_total(i));
    at_parties_ = true;
    follow(stages_.update);
  }

 private:
  // For each operand, its paddings at their places in the result.
  using Operands = std::vector<std::vector<Padding>>;

  void follow(const Program& stage) {
    for (const Tensor& tensor : topological_order(roots_of(stage)))
      origins_.emplace(tensor.node().get(), origin_of(*tensor.node()));
  }

  const Origin& origin(const Tensor& tensor) const { return origins_.at(tensor.node().get()); }

  [[noreturn]] void refuse(const Origin& from, const std::string& problem,
                           const std::string& way_out) const {
    const std::string rows = "rows_present(" + from.data->name + ")";
    throw InputError(fmt::format(
        "in '{}', the padding of '{}' {}; with present = {}, {}{}", stages_.name, from.data->name,
        problem, at_parties_ ? "federated_sum(" + rows + ") > 0" : rows + " == 1", way_out,
        as_written_ ? "" : ". Its analyst must build the computation again, and submit that"));
  }

  [[noreturn]] void refuse_op(const Origin& from, const Node& node) const {
    refuse(from, "would count in " + node.describe(),
           at_parties_
               ? "sum where(present, x, 0), divide by the sum of present clipped to at least 1 "
                 "for a mean, and give min or max where(present, x, a bound of x)"
               : "give mean, min, max, var or median the option where = present, and sum "
                 "where(present, x, 0)");
  }

  Origin origin_of_input(const Node& node) const {
    if (at_parties_)
      return node.name == count_name ? Origin{.counted = true} : totals_.at(node.name);
    for (const DataInput& input : stages_.inputs) {
      if (node.name != input.name && node.name != presence_prefix + input.name) continue;
      Origin result{.data = node.name == input.name ? &input : nullptr,
                    .masked = node.name != input.name};
      const std::int64_t rows = input.type.shape[0];
      if (input.rows == Rows::exactly || rows == 1) return result;
      result.paddings.push_back(
          {{rows, 0, 1, rows, node.type.shape.size() / rows}, as_kind(Array(0), node.type.kind)});
      return result;
    }
    return {};
  }

  Origin origin_of(const Node& node) {
    if (node.op->source == Source::input) return origin_of_input(node);
    Origin result{.stored = node.op->source == Source::state};
    if (node.op->source != Source::none) return result;
    for (const Tensor& input : node.inputs) {
      const Origin& from = origin(input);
      result.masked = result.masked || from.masked;
      result.counted = result.counted || from.counted;
      result.stored = result.stored || from.stored;
      if (from.data != nullptr && (result.data == nullptr || result.data->rows == Rows::exactly))
        result.data = from.data;
    }
    if ((result.masked && !as_written_) || node.type.shape.size() == 0) return result;
    if (is_one_of(node, " backward ")) return result;
    if (is_one_of(node, " gradient ")) {
      const std::vector<Tensor>& sweep = node.inputs[0].node()->inputs;
      for (const Tensor& from : {sweep[0], sweep.at(1 + node.attribute<std::int64_t>("index"))}) {
        for (const Padding& padding : origin(from).paddings)
          result.paddings.push_back({padding.places});
      }
      return result;
    }

    if (!result.masked && is_averaged(node))
      refuse(result, "would count in " + node.describe(),
             "divide by that sum, clipped to at least 1");
    const Operands operands = follow_rows(node, result);
    std::vector<RowPlaces> all;
    for (const std::vector<Padding>& paddings : operands) {
      for (const Padding& padding : paddings) add_places(all, padding.places);
    }
    for (const RowPlaces& places : all) {
      const Padding padding = padding_at(node, result, operands, places);
      const bool is_masked_row = places.count == 1 && result.masked && result.data != nullptr &&
                                 (padding.is_zero() || padding.filler != nullptr);
      if (!is_masked_row) result.paddings.push_back(padding);
    }
    return result;
  }

  // Whether it scales the totals of rows by the count of all contributors, though some lack a row.
  bool is_averaged(const Node& node) const {
    if (!is_one_of(node, " divide elementwise_mul scale_by ")) return false;
    const auto scales = [](const Origin& by, const Origin& rows) {
      return by.counted && by.data == nullptr && !rows.paddings.empty();
    };
    const Origin& left = origin(node.inputs[0]);
    const Origin& right = origin(node.inputs[1]);
    return scales(left, right) || scales(right, left);
  }

  // What an operand without padding holds at those places. A state that gathers the totals of rows
  // has gathered nothing there.
  std::optional<Array> value_beside_padding(const Node& node, const Tensor& operand) const {
    const bool gathers = origin(operand).stored && operand.shape() == node.type.shape &&
                         is_one_of(node, " elementwise_add elementwise_sub minimum maximum ");
    return gathers ? as_kind(Array(0), operand.type().kind) : only_value_of(operand);
  }

  // Refuses an op that puts together rows and padding, unless the padding changes nothing there.
  Operands follow_rows(const Node& node, const Origin& result) {
    Operands kept(node.inputs.size());
    std::vector<Padding> contracted;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      for (Padding padding : origin(node.inputs[i]).paddings) {
        RowFate fate = fate_of_rows(node, i, padding.places);
        if (padding.places.count == 0 && !is_elementwise(node) && !is_one_of(node, " reshape "))
          fate.kind = RowFate::Kind::mixed;
        // In a concatenation, one row is only a part of the tensor.
        if (padding.places.count == 1 && is_one_of(node, " concat "))
          fate.kind = RowFate::Kind::mixed;
        padding.places = fate.places;
        if (fate.kind == RowFate::Kind::kept) {
          kept[i].push_back(padding);
        } else if (fate.kind == RowFate::Kind::dropped || result.data == nullptr) {
          continue;
        } else if (fate.kind == RowFate::Kind::reduced && is_one_of(node, " matmul ")) {
          contracted.push_back(padding);
        } else if (fate.kind == RowFate::Kind::reduced) {
          if (!is_neutral(node, origin(node.inputs[i]), padding)) refuse_op(result, node);
        } else if (padding.is_zero() &&
                   is_one_of(node, " concat slice pad transpose sum matmul ")) {
          padding.places = {.first = ++scatterings_};
          if (node.type.shape.size() > 1 || is_one_of(node, " slice ")) kept[i].push_back(padding);
        } else if (!is_arranged(node) && (as_written_ || !is_made_by_passes(node))) {
          refuse_op(result, node);
        }
      }
    }
    for (const Padding& padding : contracted) {
      const auto cancels = [&](const Padding& other) {
        return other.places == padding.places && other.is_zero();
      };
      if (std::ranges::none_of(contracted, cancels)) refuse_op(result, node);
    }
    return kept;
  }

  static bool is_made_by_passes(const Node& node) {
    return is_one_of(node,
                     " matmul_relu conv2d_relu conv2d_input_gradient conv2d_filter_gradient "
                     "max_pool2d_route add_rows ");
  }

  // A mask has put something there, other than the zero that it would be anyway.
  static bool is_chosen(const Origin& from, const Padding& padding) {
    return from.masked && (padding.filler != nullptr || (padding.value && !padding.is_zero()));
  }

  static bool is_neutral(const Node& node, const Origin& from, const Padding& padding) {
    if (is_one_of(node, " sum ")) return padding.is_zero();
    if (is_one_of(node, " mean mean_square ")) return false;
    if (is_chosen(from, padding)) return true;
    const Bounds& bounds = node.operand(0).bounds;
    return padding.value &&
           (is_one_of(node, " min argmin ") ? padding.value->item() >= bounds.high()
                                            : padding.value->item() <= bounds.low());
  }

  // Whether the author has dealt with the padding, as by sorting it last or by counting the rows.
  bool is_arranged(const Node& node) const {
    const auto is_filled = [&](const Tensor& input) {
      const Origin& from = origin(input);
      return std::ranges::any_of(from.paddings,
                                 [&](const Padding& padding) { return is_chosen(from, padding); });
    };
    // A masked quantile fills the padding, and then moves some of it to the other end.
    if (const Node& moved = *node.inputs[0].node(); is_one_of(node, " order_statistics ") &&
                                                    is_one_of(moved, " where ") &&
                                                    is_filled(moved.inputs[2]))
      return true;
    return std::ranges::any_of(node.inputs, [&](const Tensor& input) {
      return (origin(input).masked && origin(input).data == nullptr) || is_filled(input);
    });
  }

  Padding padding_at(const Node& node, const Origin& result, const Operands& operands,
                     const RowPlaces& places) const {
    std::vector<Padding> at;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto found = std::ranges::find(operands[i], places, &Padding::places);
      at.push_back(found != operands[i].end()
                       ? *found
                       : Padding{places, value_beside_padding(node, node.inputs[i])});
    }
    Padding zero{places, as_kind(Array(0), node.type.kind)};
    const auto is_zero = [](const Padding& padding) { return padding.is_zero(); };
    if (is_one_of(node, " divide ") && at[1].is_zero()) refuse_domain(result, node);
    if (is_one_of(node, " one_hot take ") && at[0].value) {
      const std::int64_t ids = at.size() == 1 ? node.type.shape[-1] : node.operand(1).shape[0];
      if (at[0].value->item() < 0 || at[0].value->item() >= static_cast<double>(ids))
        refuse_domain(result, node);
    }
    if (is_one_of(node,
                  " elementwise_mul scale_by times_rate where_positive logical_and divide matmul "
                  "conv2d ") &&
        std::ranges::any_of(at, is_zero))
      return zero;
    if (is_one_of(node, " where ") && at[0].value) {
      const std::size_t branch = at[0].is_zero() ? 2 : 1;
      if (at[branch].value) return {places, as_kind(*at[branch].value, node.type.kind)};
      const bool fills = origin(node.inputs[0]).masked && operands[branch].empty();
      return {places, std::nullopt, fills ? node.inputs[branch].node().get() : nullptr};
    }
    if (is_one_of(node, " where ") && at[1].is_zero() && at[2].is_zero()) return zero;
    if (is_one_of(node, " elementwise_sub ") && at[0].filler == node.inputs[1].node().get())
      return zero;
    if (is_elementwise(node)) return {places, computed(node, result, at)};
    if (is_one_of(node, " cumsum ") &&
        runs_along(places, node.type.shape,
                   static_cast<std::int64_t>(
                       axis_index(node.type.shape, node.attribute<std::int64_t>("axis"))))) {
      if (!at[0].is_zero() && result.data != nullptr) refuse_op(result, node);
      return {places};
    }
    if (is_one_of(node, " take ")) return at[1].is_zero() ? zero : Padding{places};
    if (is_one_of(node, " sum cumsum pad mean_square normalize "))
      return std::ranges::all_of(at, is_zero) ? zero : Padding{places};
    // The other parts of a concatenation do not reach the places of scattered zeros.
    if (places.count == 0 && is_one_of(node, " concat ")) return zero;
    const auto is_alike = [&](const Padding& padding) {
      return padding.value && padding.value->item() == at[0].value->item();
    };
    if (is_one_of(node, " reshape broadcast transpose slice concat min max mean max_pool2d ") &&
        std::ranges::all_of(at, is_alike))
      return {places, as_kind(*at[0].value, node.type.kind)};
    return {places};
  }

  void refuse_domain(const Origin& from, const Node& node) const {
    if (from.data == nullptr) return;
    refuse(from, "is outside the domain of " + node.describe(),
           "give that op where(present, x, 1), and mask its result");
  }

  std::optional<Array> computed(const Node& node, const Origin& result,
                                const std::vector<Padding>& at) const {
    std::vector<Tensor> scalars;
    std::vector<Array> values;
    for (std::size_t i = 0; i < at.size(); ++i) {
      if (!at[i].value) return std::nullopt;
      Type type = node.operand(i);
      type.shape = {};
      scalars.push_back(stand_in("padding", type));
      values.push_back(*at[i].value);
    }
    try {
      return node.op->reference(*apply(*node.op, scalars, node.attributes).node(), values);
    } catch (const RangeError&) {
      refuse_domain(result, node);
      return std::nullopt;
    }
  }

  // A total is padded where every contributor is.
  Origin origin_of_total(std::size_t index) const {
    const Aggregate& aggregate = stages_.aggregates[index];
    Origin total = origin(stages_.work.outputs()[index].value);
    const std::string problem = "would count in " + aggregate.name;
    for (Padding& padding : total.paddings) {
      const bool is_zero = padding.is_zero() && contains(aggregate.type.bounds, exactly(0));
      if (total.data != nullptr && aggregate.one_hot)
        refuse(total, problem, "sum where(present, x, 0) over the rows first");
      if (total.data != nullptr && !is_zero)
        refuse(total, problem, "aggregate where(present, x, 0), within bounds that include 0");
      padding = {padding.places};
      if (is_zero) padding.value = as_kind(Array(0), aggregate.type.kind);
    }
    return total;
  }

  const Stages& stages_;
  bool as_written_;
  bool at_parties_ = false;
  std::unordered_map<std::string, Origin> totals_;
  std::unordered_map<const Node*, Origin> origins_;
  std::int64_t scatterings_ = 0;
};

}  // namespace

void require_padding_ignored(const Stages& stages) { PaddingCheck(stages, true).run(); }

void require_padding_ignored_or_masked(const Stages& stages) { PaddingCheck(stages, false).run(); }

}  // namespace mpc::federated
