#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mpc/core/kernels/stacked_product.h"
#include "mpc/protocols/common/function_forms.h"
#include "mpc/protocols/step.h"

namespace mpc {

class Scheduler;

/// The protocols of one level of security, as the steps that a planner may use. Linear steps are
/// the same at every level, and are not here. Each takes replicated shares unless stated.
class ProtocolSuite {
 public:
  ProtocolSuite() = default;
  ProtocolSuite(const ProtocolSuite&) = delete;
  ProtocolSuite& operator=(const ProtocolSuite&) = delete;
  virtual ~ProtocolSuite() = default;

  /// Shares an owner's encoded words.
  virtual Step input(Slot words, Party owner, const Storage& shares) const = 0;
  /// The encoded values at each recipient.
  virtual Step open(Slot x, std::vector<Party> recipients) const = 0;
  /// 1 where additive shares are not 0, and 0 elsewhere, at all three parties.
  virtual Step open_nonzero(Slot x) const = 0;
  /// Throws unless every message of the run so far followed its protocol. A run calls it before it
  /// acts on its verdict, and before it stores or returns anything.
  virtual void verify(Scheduler& scheduler) const = 0;

  /// Products, which are additive. A doubled one gives 2 x y.
  virtual Step multiply(Slot x, Slot y) const = 0;
  virtual Step matmul(Slot x, Slot y, const MatmulStack& stack, bool doubled) const = 0;
  virtual Step reshare(Slot additive) const = 0;
  /// Drops `bits` fraction bits from shares of any form.
  virtual Step truncate(Slot x, int bits) const = 0;
  /// The same from additive shares of the 64-bit ring, but only the lowest `ring` bits are right.
  virtual Step truncate_low(Slot x, int bits, int ring) const = 0;
  /// All 64 bits of a value of which so many are right, and which has headroom in those.
  virtual Step extend_low(Slot x, int ring) const = 0;
  /// From the 64-bit ring to the 128-bit one.
  virtual Step extend(Slot x) const = 0;
  /// From the 64-bit ring to the 248-bit one, where only the lowest `bits` are right.
  virtual Step lengthen(Slot x, int bits) const = 0;
  /// From the 248-bit ring to the 64-bit one: x / 2^bits, rounded down. If fewer than all of those
  /// bits are `read`, the quotient may first lose less than 2^(1 - read).
  virtual Step floor(Slot x, int bits, int read) const = 0;
  /// x where an integer of any form is odd, and 0 elsewhere, modulo 2^ring. x is not wide.
  virtual Step times_bit(Slot bit, Slot x, int ring) const = 0;
  virtual Step times_bit_additive(Slot bit, Slot x) const = 0;
  /// The same of an additive x, which it also truncates.
  virtual Step truncate_select(Slot bit, Slot x, int bits) const = 0;
  /// x * factors / divisor * 2^shift, from shares of any form to additive ones.
  virtual Step scale(Slot x, Slot factors, double divisor, int shift) const = 0;

  virtual Step negative(Slot x, int width) const = 0;
  virtual Step negative_additive(Slot x, int width) const = 0;
  /// An additive integer that is odd just where x < 0.
  virtual Step odd_if_negative(Slot x, int width) const = 0;
  /// Of a few parts, element by element. Their differences have that width.
  virtual Step greatest(std::vector<Slot> parts, int width) const = 0;
  virtual Step relu(Slot x, int width) const = 0;
  /// Of additive shares. `with_sign`, its words are wide, and their `upper_halves` are odd just
  /// where the result is positive.
  virtual Step truncate_relu(Slot x, int bits, int width, bool with_sign) const = 0;
  virtual Step log2(Slot x, int width) const = 0;
  /// Of shares of any form, as is `series`.
  virtual Step exp2(Slot t) const = 0;
  /// Of the 248-bit ring: the position of the highest bit that is set, in 64 bits, or 0.
  virtual Step highest_bit(Slot x, int width) const = 0;
  /// 2^(t / 2^scale + shift) in the 248-bit ring, from t in that or the 64-bit one. The exponent
  /// lies in [-9, 247), and is read modulo 512.
  virtual Step long_exp2(Slot t, int scale, int shift) const = 0;
  virtual Step series(Slot x, int fraction_bits, const FourierSeries& table) const = 0;
  /// The sum of amplitudes[k - 1] sin(2 pi k t), which is additive. The amplitudes outlive the
  /// step.
  virtual Step sine_series(Slot t, std::span<const double> amplitudes) const = 0;

  /// x mod 2^width, as additive shares that are wide, or precise if x is.
  virtual Step low_bits(Slot x, int width) const = 0;
  /// `values` in the order of the wide `keys`, which are distinct numbers of so many bits.
  virtual Step sort(Slot keys, Slot values, std::size_t rows, int bits) const = 0;
  /// Of each of the `lanes` of such keys, which may be precise too, those at the rising `ranks`.
  virtual Step select(Slot keys, const Storage& all, std::size_t lanes,
                      std::vector<std::int64_t> ranks, int bits) const = 0;
  /// The elements of x in a random order that no party knows, which follows from `key` if given.
  virtual Step shuffle(Slot x, std::size_t rows, std::optional<Slot> key) const = 0;
  virtual Step permute(Slot order, Slot x, std::size_t rows, const Storage& all,
                       bool reverse) const = 0;
  /// For each of `groups`, the additive total of the rows of x that have its number in `ids`. Those
  /// are an input of `owner`.
  virtual Step owners_totals(Slot x, const Storage& all, Slot ids, std::size_t rows,
                             std::size_t groups, Party owner) const = 0;
};

}  // namespace mpc
