#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mpc/core/kernels/stacked_product.h"
#include "mpc/core/kernels/strided.h"
#include "tercet/array.h"
#include "tercet/party.h"
#include "tercet/type.h"

namespace mpc {

struct FourierSeries;

/// A value in a plan: a flat run of public or secret numbers.
enum class Wire : std::uint32_t {};

/// A guard at this size about halves the comparisons of a network's activations. The guard of the
/// next layer's product is stricter.
inline constexpr double most_activation = 8000;

/// What an op is lowered to. An op says what to compute; the planner behind this interface decides
/// the form and ring of each value, when to truncate, and how to keep it from wrapping: every
/// result is right, or the run fails. Integers and bits are values with no fraction bits.
///
/// Operands are secret unless stated. Of two, one may be public; they have one size, and the result
/// has the most fraction bits of the two. With `precise` or more of them it is a precise real,
/// which `places_by_sign`, `greatest`, `knock_out` and `series` do not take.
class Lowering {
 public:
  Lowering() = default;
  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;
  virtual ~Lowering() = default;

  struct Facts {
    std::size_t size;
    bool secret;
    int fraction_bits;
    /// Finite for a secret, and true unless the run fails.
    Bounds bounds;
  };
  virtual Facts facts(Wire x) = 0;
  /// `size` public copies of a number.
  virtual Wire number(double value, std::size_t size) = 0;
  /// The public integers 0, 1, ..., last. They take no memory until the run.
  virtual Wire count_to(std::int64_t last) = 0;
  /// fn of each element of a public x, with results in `range`. It may throw RangeError, and must
  /// give the same bits on every host.
  virtual Wire map_public(Wire x, std::function<double(double)> fn, const Bounds& range) = 0;
  /// What `compute` makes of x. Ops that give the same `name`, such as one and its gradient, share
  /// the first result.
  virtual std::vector<Wire> once(Wire x, const std::string& name,
                                 const std::function<std::vector<Wire>()>& compute) = 0;

  /// Whether this is the fast plan, which the guard can still give up for the exact one.
  virtual bool is_fast() = 0;
  /// In the fast plan: trips the guard if an element of x may be beyond `limit` in size.
  virtual void guard(Wire x, double limit) = 0;

  virtual Wire add(Wire x, Wire y) = 0;
  virtual Wire subtract(Wire x, Wire y) = 0;
  virtual Wire multiply(Wire x, Wire y) = 0;
  virtual Wire matmul(Wire x, Wire y, const MatmulStack& stack) = 0;
  /// x * factor / divisor, rounded up or down to `fraction_bits`. Free for a whole factor and for a
  /// gain in fraction bits.
  virtual Wire scale(Wire x, double factor, double divisor, int fraction_bits) = 0;
  /// A real times one public number, without rounding x first.
  virtual Wire scale_by(Wire x, Wire factor) = 0;
  /// x * factor + y, for a factor from 0 to 1. If y is yet to be rounded and x is small, the two
  /// share that rounding.
  virtual Wire decay(Wire x, double factor, Wire y) = 0;
  /// The totals of x, which has `shape`, over `axes`.
  virtual Wire sum(Wire x, const Shape& shape, const Ints& axes) = 0;
  /// Its running totals along one axis, from the start or from the end.
  virtual Wire prefix_sums(Wire x, const Shape& shape, std::int64_t axis, bool reverse) = 0;

  /// The kernels of mpc/core/kernels/strided.h; `pad` is a scatter that adds nothing twice. The
  /// operand of `gather`, and all but one part of `interleave`, may be public.
  virtual Wire gather(Wire x, const View& view) = 0;
  virtual Wire pad(Wire x, const View& view, std::size_t size) = 0;
  virtual Wire interleave(std::span<const Wire> parts, std::size_t blocks) = 0;
  /// The runs of `length` elements that the public `rows` name. They must exist.
  virtual Wire take(Wire x, Wire rows, std::size_t length) = 0;
  /// Its adjoint: `size` zeros, with each run of x added to the one that it names. The `rows` are
  /// an input of `owner`, or else public and not known to be all the same.
  virtual Wire add_rows(Wire x, Wire rows, std::size_t length, std::size_t size,
                        std::optional<Party> owner) = 0;

  /// The row numbers in the stable order of the keys, of which some may be public.
  virtual Wire sorted_order(std::span<const Wire> keys, const Ints& descending) = 0;
  struct Selection {
    Wire values;
    Wire positions;
  };
  /// For each lane of `length` elements: those that a stable sort would put at the rising `ranks`,
  /// and where they are in the lane. There is at least one lane, and one rank.
  virtual Selection select_ranks(Wire x, std::size_t length, const Ints& ranks,
                                 bool descending) = 0;
  /// Where each element goes if the negative ones come first, and each kind keeps its order. It is
  /// a permutation even if x is outside its bounds.
  virtual Wire places_by_sign(Wire x) = 0;
  /// Row i of the result is row order[i] of x, or the reverse. `order` must be a permutation
  /// whatever the secrets are, as the last two give: of anything else, this would open too much.
  virtual Wire permute(Wire order, Wire x, bool reverse) = 0;

  /// x, secret or public, as a secret that has been rounded to `fraction_bits` once and for all.
  /// Until then a product or a scaled value may be rounded anew for each use. The result does not
  /// wrap, even if x does.
  virtual Wire settle(Wire x, int fraction_bits) = 0;
  /// The same for fixed point, but less than 1.5 ulps off, and free where x is precise and needs no
  /// rounding of its own. It is unbiased, and exact for an owner's value that those bits can hold.
  virtual Wire settle_roughly(Wire x, int fraction_bits) = 0;
  /// A precise x that the op has rounded from `whole` by itself. The exact plan must know that, to
  /// measure what the rounding does to later ops.
  virtual Wire rounded_from(Wire x, Wire whole) = 0;
  /// x, if all of it lies in `bounds`; otherwise the run ends with a RangeError that gives the op
  /// and `complaint`. An end that x's bounds already prove costs nothing.
  virtual Wire require(Wire x, const Bounds& bounds, std::string_view complaint) = 0;
  /// x with narrower bounds, unchecked. Whatever is computed from an element outside them is
  /// garbage, which the op must select away and must not `require` anything of.
  virtual Wire assume(Wire x, const Bounds& bounds) = 0;
  /// The encoded words of x, as integers on which arithmetic wraps and is never checked. A precise
  /// real stays what it is, but that its next product is not checked.
  virtual Wire words(Wire x) = 0;
  /// The reverse, with bounds that the op vouches for.
  virtual Wire from_words(Wire words, int fraction_bits, const Bounds& bounds) = 0;

  /// 1 where x < 0, and 0 elsewhere. It compares only as many bits as x's bounds need, and x may be
  /// a difference that no type could hold.
  virtual Wire negative(Wire x) = 0;
  /// x where the secret `test` is positive and 0 elsewhere, for less than `negative` and a product.
  /// Calls with one `test` share its comparison. Where x is not kept it may be garbage. Unless
  /// `settled`, the result is left in the form that is cheapest to add up or to round.
  virtual Wire where_positive(Wire test, Wire x, bool settled) = 0;
  /// The greatest of up to `most_rivals` parts, element by element, in few rounds but with a
  /// comparison for each pair. The difference of any two must fit 64 bits.
  virtual Wire greatest(std::span<const Wire> parts) = 0;
  static constexpr std::int64_t most_rivals = 10;
  /// Two entrants that meet. The winner goes on as the first, and a tie goes to that.
  using Match = std::array<std::size_t, 2>;
  /// A knock-out among parts of x, which must be within 2^48 ulps. It is played in a ring that is
  /// just wide enough. The result has the second entrant's lead in each match, which serves only as
  /// the test of `where_positive`, and then the winner.
  virtual std::vector<Wire> knock_out(Wire x, std::span<const View> entrants,
                                      std::span<const Match> matches) = 0;
  /// max(x, 0), for less than `negative` and a product.
  virtual Wire relu(Wire x) = 0;
  /// max(x y + bias, 0), where `spread` repeats the bias. The sum is rounded during the comparison.
  virtual Wire rectified_product(Wire x, Wire y, const MatmulStack& stack, Wire bias,
                                 const View& spread) = 0;
  /// log2(x), with 55 fraction bits and good to about 1e-8. The bounds of x must be positive.
  /// That of a precise real is precise.
  virtual Wire log2(Wire x) = 0;
  /// The same, but with 55 fraction bits even for a precise real, which saves a third of the cost.
  virtual Wire rough_log2(Wire x) = 0;
  /// 1 / x to about 1e-8, of such a precise real. It is free beside `log2`.
  virtual Wire rough_inverse(Wire x) = 0;
  /// 2^t, rounded up or down to `fraction_bits`, which may be up to 62. The bounds of t must show
  /// that the result is from 0.501 ulp up to `largest_encoded` ulps. A precise result has a precise
  /// t, and is from 2^-9 to 2^246 ulps.
  virtual Wire exp2(Wire t, int fraction_bits) = 0;
  /// A fitted function of x, whose bounds must lie in the table's interval. `range` is where its
  /// values lie.
  virtual Wire series(Wire x, const FourierSeries& table, const Bounds& range,
                      int fraction_bits) = 0;
  /// Of a precise x, to 2^-47: with t = factor * x, it is 2t plus the sum of amplitudes[k - 1]
  /// sin(2 pi k t) where |t| < 1/2, and the sign of t elsewhere. It must be flat where those meet.
  virtual Wire smooth_step(Wire x, double factor, std::span<const double> amplitudes) = 0;

  /// The digits of floor(x 2^unit) in base 2^bits, from the lowest, for a precise x. The last has
  /// the sign, and all that is left, which must be within 2^62.
  virtual std::vector<Wire> digits(Wire x, int unit, int bits, int count) = 0;
  struct Neighbours {
    Wire floor;
    Wire ceiling;
  };
  /// Of a precise x, as integers or as precise reals. If x misses a whole number by less than
  /// 2^-53 of it, and so by less than any other double does, both are that number.
  virtual Neighbours whole_neighbours(Wire x, bool as_precise) = 0;
};

}  // namespace mpc
