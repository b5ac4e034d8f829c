#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mpc/graph/lowering.h"
#include "mpc/planner/forms.h"

namespace mpc {

/// The `Lowering` of integers and fixed point. It truncates and reshares as late as bounds allow: a
/// product stays additive, with its excess fraction bits, through every linear step that provably
/// fits. Where bounds do not prove that a result fits 64 bits, it guards the operands if it may,
/// and otherwise goes wide.
class Lowerer {
 public:
  Lowerer(const ProtocolSuite& suite, Wires& wires, Checks& checks, Forms& forms)
      : suite_(suite), wires_(wires), checks_(checks), forms_(forms) {}

  // linear.cc
  Wire add(Wire x, Wire y);
  Wire subtract(Wire x, Wire y);
  Wire sum(Wire x, const Shape& shape, const Ints& axes);
  Wire prefix_sums(Wire x, const Shape& shape, std::int64_t axis, bool reverse);
  Wire gather(Wire x, const View& view);
  Wire pad(Wire x, const View& view, std::size_t size);
  Wire interleave(std::span<const Wire> parts, std::size_t blocks);
  Wire take(Wire x, Wire rows, std::size_t length);
  Wire add_rows(Wire x, Wire rows, std::size_t length, std::size_t size,
                std::optional<Party> owner);
  /// Makes `totals`, which have the slot of x so far, the result of that.
  void emit_add_rows(WireInfo& totals, Wire rows, std::size_t length, std::size_t size,
                     std::optional<Party> owner);

  // products.cc
  Wire multiply(Wire x, Wire y);
  Wire matmul(Wire x, Wire y, const MatmulStack& stack);
  Wire rectified_product(Wire x, Wire y, const MatmulStack& stack, Wire bias, const View& spread);

  // scaling.cc
  Wire scale(Wire x, double factor, double divisor, int fraction_bits);
  Wire scale_by(Wire x, Wire factor);
  Wire decay(Wire x, double factor, Wire y);

  // signs.cc
  Wire negative(Wire x);
  Wire where_positive(Wire test, Wire x, bool settled);
  Wire greatest(std::span<const Wire> parts);
  std::vector<Wire> knock_out(Wire x, std::span<const View> entrants,
                              std::span<const Lowering::Match> matches);
  Wire relu(Wire x);

  // real_functions.cc
  Wire log2(Wire x);
  Wire exp2(Wire t, int fraction_bits);
  Wire series(Wire x, const FourierSeries& table, const Bounds& range, int fraction_bits);

  // sorting.cc
  Wire sorted_order(std::span<const Wire> keys, const Ints& descending);
  Lowering::Selection select_ranks(Wire x, std::size_t length, const Ints& ranks, bool descending);
  /// The same for the low `width` bits of some words. Gives those bits as replicated shares, which
  /// are precise if the words are and otherwise wide, and their positions.
  std::pair<Slot, Wire> select_words(Slot words, const Storage& all, int width, std::size_t length,
                                     const Ints& ranks);
  Wire places_by_sign(Wire x);
  Wire permute(Wire order, Wire x, bool reverse);
  /// The numbers below `rows`, in a uniformly random order that no party knows. If it is `kept`
  /// from run to run, the node loads its key.
  Wire random_ranks(std::size_t rows, bool kept);

  // lowerer.cc
  Lowering::Facts facts(Wire x);
  Wire number(double value, std::size_t size);
  Wire count_to(std::int64_t last);
  Wire map_public(Wire x, std::function<double(double)> fn, const Bounds& range);
  std::vector<Wire> once(Wire x, const std::string& name,
                         const std::function<std::vector<Wire>()>& compute);
  void guard(Wire x, double limit);
  Wire settle(Wire x, int fraction_bits);
  Wire require(Wire x, const Bounds& bounds, std::string_view complaint);
  Wire assume(Wire x, const Bounds& bounds);
  Wire words(Wire x);
  Wire from_words(Wire words, int fraction_bits, const Bounds& bounds);

 private:
  using BoundsRule = std::function<Bounds(const std::vector<Bounds>&)>;

  /// The fraction bits and wrapping of a result of these operands.
  WireInfo result_of(const std::vector<Wire>& operands);
  /// A wire for `info`. If it wraps and its bounds do not hold, it may be any value of its type.
  Wire define(WireInfo info, std::optional<Step> step = std::nullopt);

  WireInfo common_form(const std::vector<Wire>& operands, const BoundsRule& rule);
  WireInfo align_all(std::vector<Wire> operands, const BoundsRule& rule, bool only_moves,
                     std::vector<Slot>& slots);
  void guard_addends(const std::vector<Wire>& operands);
  /// Totals of up to `terms` elements of x, with the slot of x in a ring that holds them.
  WireInfo for_totals(Wire x, std::size_t terms);
  Wire sum_in_blocks(Wire x, const Shape& shape, const Ints& axes);

  Wire product(Wire x, Wire y, const std::optional<MatmulStack>& stack);
  bool guard_product(WireInfo& x, WireInfo& y, std::size_t terms, double room);
  void check_operands(Wire x, Wire y, std::size_t terms, double room);
  Wire limited_factors(Wire factors, Wire secret, std::size_t terms);
  Wire public_product(Wire x, Wire y, const std::optional<MatmulStack>& stack);

  Wire scale_by_protocol(Wire x, Slot factors, const Bounds& factor, double divisor,
                         int fraction_bits, const Bounds& checked = {});
  Wire order_by(std::span<const Wire> keys, const Ints& descending, Wire row_numbers);
  /// The slot that a comparison of x reads, and how many of its bits.
  std::pair<Slot, int> compared(Wire x);
  /// An additive integer that is odd just where x is positive.
  Slot odd_if_positive(Wire x);
  Wire round_and_relu(Wire x);
  /// x with these fraction bits, in the 64-bit ring. It stays additive if it needs no rounding.
  Wire rounded(Wire x, int fraction_bits);
  Wire lifted(double value, std::size_t size);

  const ProtocolSuite& suite_;
  Wires& wires_;
  Checks& checks_;
  Forms& forms_;
  std::map<std::pair<Wire, std::string>, std::vector<Wire>> computed_;
  /// For the result of each `round_and_relu`, how to get its sign from the same step.
  std::map<Slot, std::function<Slot()>> signs_;
};

/// Copies of one of the runs of `length` elements, which are numbered from 0.
View repeated_run(std::size_t copies, std::size_t length, double run);
/// Where an element of a product lies, elementwise or of matrices.
Bounds product_bounds(const WireInfo& x, const WireInfo& y,
                      const std::optional<MatmulStack>& stack);
/// Limits for two sizes whose product is `room`: even, unless one size is below its share already.
std::pair<double, double> share_out(double room, double x, double y);

}  // namespace mpc
