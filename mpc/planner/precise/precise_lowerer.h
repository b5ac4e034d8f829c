#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "mpc/core/precise.h"
#include "mpc/planner/lowerer.h"

namespace mpc {

/// The `Lowering` of every op. It passes whatever has no precise operand or result on to `Lowerer`.
///
/// A precise wire is rounded and reshared as late as a fixed-point one is. Its ring is never left,
/// so the only checks are those that keep a product within it. In the fast plan they compare the
/// `size` of a tensor, and so send nothing for each element.
class PreciseLowerer final : public Lowering {
 public:
  PreciseLowerer(const ProtocolSuite& suite, Wires& wires, Checks& checks, Lowerer& fixed)
      : suite_(suite), wires_(wires), checks_(checks), fixed_(fixed) {}

  /// What the limits of a product are held to.
  enum class Mode : std::uint8_t {
    /// As the plan's strategy has it.
    usual,
    /// Exact checks, for the numbers that the guard itself is made of.
    exact,
    /// Nothing is checked, and what is rounded to almost nothing is disturbed.
    twin,
  };
  void set_mode(Mode mode) { mode_ = mode; }

  Facts facts(Wire x) override { return fixed_.facts(x); }
  Wire number(double value, std::size_t size) override { return fixed_.number(value, size); }
  Wire count_to(std::int64_t last) override { return fixed_.count_to(last); }
  Wire map_public(Wire x, std::function<double(double)> fn, const Bounds& range) override {
    return fixed_.map_public(x, std::move(fn), range);
  }
  std::vector<Wire> once(Wire x, const std::string& name,
                         const std::function<std::vector<Wire>()>& compute) override {
    return fixed_.once(x, name, compute);
  }
  bool is_fast() override { return checks_.is_fast(); }
  void guard(Wire x, double limit) override { fixed_.guard(x, limit); }
  Wire places_by_sign(Wire x) override { return fixed_.places_by_sign(x); }
  Wire greatest(std::span<const Wire> parts) override { return fixed_.greatest(parts); }
  std::vector<Wire> knock_out(Wire x, std::span<const View> entrants,
                              std::span<const Match> matches) override {
    return fixed_.knock_out(x, entrants, matches);
  }
  Wire series(Wire x, const FourierSeries& table, const Bounds& range, int fraction_bits) override {
    return fixed_.series(x, table, range, fraction_bits);
  }

  // precise_forms.cc
  Wire settle(Wire x, int fraction_bits) override;
  Wire settle_roughly(Wire x, int fraction_bits) override;
  Wire rounded_from(Wire x, Wire whole) override;
  Wire assume(Wire x, const Bounds& bounds) override;
  Wire words(Wire x) override;
  Wire from_words(Wire words, int fraction_bits, const Bounds& bounds) override;
  /// The shares of x as a precise real, to be opened or stored.
  Slot finished(Wire x);
  /// A precise x, settled, with each element that is below 2^-20 but not 0 moved away from 0.
  Wire disturbed(Wire x);

  // precise_limits.cc
  Wire require(Wire x, const Bounds& bounds, std::string_view complaint) override;
  /// Replicated, and with a Euclidean norm or elements within `limit`, or else the run fails.
  Wire confine(Wire x, double limit);
  /// One precise number that no element of the secret x exceeds in size.
  Wire size(Wire x);
  /// One that some element reaches, unless it is negative. x is precise.
  Wire least_size(Wire x);
  /// How many elements of a precise x are negative, as for `Checks::fail_if`.
  Slot count_negatives(Wire x);

  // precise_linear.cc
  Wire add(Wire x, Wire y) override;
  Wire subtract(Wire x, Wire y) override;
  Wire sum(Wire x, const Shape& shape, const Ints& axes) override;
  Wire prefix_sums(Wire x, const Shape& shape, std::int64_t axis, bool reverse) override;
  Wire gather(Wire x, const View& view) override;
  Wire pad(Wire x, const View& view, std::size_t size) override;
  Wire interleave(std::span<const Wire> parts, std::size_t blocks) override;
  Wire take(Wire x, Wire rows, std::size_t length) override;
  Wire add_rows(Wire x, Wire rows, std::size_t length, std::size_t size,
                std::optional<Party> owner) override;
  Wire permute(Wire order, Wire x, bool reverse) override;

  // precise_products.cc
  Wire multiply(Wire x, Wire y) override;
  Wire matmul(Wire x, Wire y, const MatmulStack& stack) override;
  Wire rectified_product(Wire x, Wire y, const MatmulStack& stack, Wire bias,
                         const View& spread) override;
  Wire scale(Wire x, double factor, double divisor, int fraction_bits) override;
  Wire scale_by(Wire x, Wire factor) override;
  Wire decay(Wire x, double factor, Wire y) override;

  // precise_nonlinear.cc
  Wire negative(Wire x) override;
  Wire where_positive(Wire test, Wire x, bool settled) override;
  Wire relu(Wire x) override;
  Wire log2(Wire x) override;
  Wire rough_log2(Wire x) override;
  Wire rough_inverse(Wire x) override;
  Wire exp2(Wire t, int fraction_bits) override;
  Wire smooth_step(Wire x, double factor, std::span<const double> amplitudes) override;

  // precise_digits.cc
  std::vector<Wire> digits(Wire x, int unit, int bits, int count) override;
  Neighbours whole_neighbours(Wire x, bool as_precise) override;
  Wire sorted_order(std::span<const Wire> keys, const Ints& descending) override;
  Selection select_ranks(Wire x, std::size_t length, const Ints& ranks, bool descending) override;

 private:
  using BoundsRule = std::function<Bounds(const std::vector<Bounds>&)>;
  /// Every protocol of the ring is right up to this size.
  static constexpr double largest_word = 0x1p245;

  static bool fits(const WireInfo& x) { return x.encoded_size() <= largest_word; }
  static int width_of(const WireInfo& x);
  bool any_precise(std::span<const Wire> wires);
  bool any_precise(std::initializer_list<Wire> wires) {
    return any_precise(std::span(wires.begin(), wires.end()));
  }
  Wire define(WireInfo info, std::optional<Step> step = std::nullopt);
  Slot emit(Step step, std::size_t size, Form form = Form::replicated);

  /// Any wire as a precise one, in the form that is cheapest to go on with.
  Wire entered(Wire x);
  Wire lifted(Wire x);
  Slot lengthened(Slot x, std::size_t size) { return emit(suite_.lengthen(x, u248::bits), size); }
  /// Of a settled x that may take all 64 bits.
  Wire lengthened_whole(Wire x);
  /// Also rounded to its type, and replicated.
  Wire replicate(Wire x);
  /// Its slot with more fraction bits, and additive if asked.
  Slot aligned(Wire x, int scale, Form form);
  /// From precise to fixed point or an integer.
  Wire shortened(Wire x, int fraction_bits);
  /// The wire of the 64-bit ring that x is, if it was only lengthened.
  std::optional<Wire> origin_of(Wire x);
  /// `rounded`, which is replicated, disturbed where `whole` is tiny but not 0.
  Slot jittered(const WireInfo& rounded, WireInfo whole);

  /// A bound on the Euclidean norm of any `length` elements.
  double norm(Wire x, std::size_t length);
  bool guards() const { return mode_ == Mode::usual && checks_.may_guard(); }
  std::vector<Wire> measured(Wire x);

  WireInfo align_all(std::vector<Wire> operands, const BoundsRule& rule, std::vector<Slot>& slots);
  Wire product(Wire x, Wire y, const std::optional<MatmulStack>& stack);
  Wire times_ratio(Wire x, double factor, double divisor);
  std::vector<Wire> logarithm(Wire x);

  const ProtocolSuite& suite_;
  Wires& wires_;
  Checks& checks_;
  Lowerer& fixed_;
  Mode mode_ = Mode::usual;
  /// The limits that the guard holds norms to.
  std::map<Slot, double> norms_;
  std::map<Slot, Wire> origins_;
};

}  // namespace mpc
