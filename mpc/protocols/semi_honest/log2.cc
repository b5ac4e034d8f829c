#include "mpc/protocols/semi_honest/log2.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "mpc/protocols/common/tables.h"
#include "mpc/protocols/semi_honest/decompose.h"
#include "mpc/protocols/semi_honest/multiply.h"
#include "mpc/protocols/semi_honest/series.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/truncate.h"

// If x has z leading zeros, x 2^z has its leading one at the top. Write z as two digits in a radix
// near the root of the width, with one flag for each nonzero value of each digit. At most one flag
// of a digit is set, so both the digit and its power of two are weighted sums of the flags.
namespace mpc {
namespace {

class Digits {
 public:
  explicit Digits(int width) {
    while (radix_ * radix_ < width) ++radix_;
    for (int low = 1; low < radix_; ++low) shifts_.push_back(low);
    for (int high = radix_; high < width; high += radix_) shifts_.push_back(high);
  }

  // From one plane for each value of z.
  AdditiveBits flags(const BitPlanes& zeros) const {
    const BitPlanes planes = BitPlanes::zeros(shifts_.size(), zeros.count());
    for (std::size_t z = 0; z < zeros.planes(); ++z) {
      if (z % radix_ != 0) planes.add(z % radix_ - 1, zeros[z]);
      if (z / radix_ != 0) planes.add(radix_ - 2 + z / radix_, zeros[z]);
    }
    return {planes};
  }

  // What each flag adds to z.
  const std::vector<u64>& shifts() const { return shifts_; }

  // What each flag adds to the power of the low or the high digit, which is 1 without any.
  std::vector<u64> growths(bool high) const {
    std::vector<u64> weights = shifts_;
    for (u64& weight : weights) {
      weight = (weight >= static_cast<u64>(radix_)) == high ? (u64{1} << weight) - 1 : 0;
    }
    return weights;
  }

 private:
  int radix_ = 1;
  std::vector<u64> shifts_;
};

}  // namespace

Task<Normalized> normalize(Channel channel, Replicated<u64> x, int width) {
  const Role role = channel.role();
  const int top = width - 1;
  const Digits digits(width);
  const auto at_a = [role](u64 value) { return role == Role::a ? value : 0; };

  const Split<u64> split = as_split(role, x);
  AdditiveBits bits = co_await to_bits(channel, split, width);
  bits = co_await leading_zeros(channel, bits);
  bits = digits.flags(bits.part);
  std::vector<Halves<u64>> flags = co_await to_integers(channel, bits);

  const auto total = [&](u64 start, const std::vector<u64>& weights) {
    const Halves<u64> sum{filled(x.size(), at_a(start))};
    add_weighted(flags, weights, sum);
    return sum.part;
  };
  const Additive<u64> exponent{
      map([first = at_a(top)](u64 z) { return first - z; }, total(0, digits.shifts()))};
  const Swap<u64> low(channel, total(1, digits.growths(false)));
  const Swap<u64> high(channel, total(1, digits.growths(true)));
  flags.clear();
  co_await channel.round();

  const Additive<u64> product = multiply(low.replicated(), high.replicated());
  const Replicated<u64> power = co_await reshare(channel, product);

  // Without its leading one, even a value of 62 bits is small enough to truncate.
  const Additive<u64> rest = multiply(x, power);
  for (u64& part : rest.part) part -= at_a(u64{1} << top);
  const int kept = std::min(top, series_input_bits);
  Task<Replicated<u64>> rounding =
      kept < top ? truncate(channel, rest, top - kept) : reshare(channel, rest);
  const Replicated<u64> fraction = co_await rounding;
  co_return {exponent, fraction, kept};
}

// One plane of `zeros` is set at most, so each bit of its position is a sum of planes.
Task<Replicated<u64>> highest_bit(Channel channel, Replicated<u248> x, int width) {
  const Split<u248> split = as_split(channel.role(), x);
  const AdditiveBits bits = co_await to_bits(channel, split, width);
  const AdditiveBits zeros = co_await leading_zeros(channel, bits);

  std::vector<u64> weights(std::bit_width(static_cast<u64>(width - 1)));
  const AdditiveBits position{BitPlanes::zeros(weights.size(), x.size())};
  for (std::size_t digit = 0; digit < weights.size(); ++digit) {
    weights[digit] = u64{1} << digit;
    for (int place = 0; place < width; ++place) {
      if ((place >> digit) % 2 == 1) position.part.add(digit, zeros.part[width - 1 - place]);
    }
  }
  const std::vector<Halves<u64>> digits = co_await to_integers(channel, position);
  const Halves<u64> sum{filled<u64>(x.size(), 0)};
  add_weighted(digits, weights, sum);
  co_return co_await reshare(channel, sum);
}

Task<Additive<u64>> log2(Channel channel, Replicated<u64> x, int width) {
  const Normalized parts = co_await normalize(channel, x, width);
  const Additive<u64> rest = co_await series(channel, parts.fraction, parts.fraction_bits,
                                             &function_tables::log2_of_one_plus);
  co_return {map([](u64 whole, u64 part) { return (whole << series_output_bits) + part; },
                 parts.exponent.part, rest.part)};
}

}  // namespace mpc
