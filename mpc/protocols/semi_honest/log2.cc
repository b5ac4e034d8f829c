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

// A mantissa that needs no rounding is formed only in the bits that the series reads.
Task<Additive<u64>> log2(Channel channel, Replicated<u64> x, int width, int least) {
  const FourierSeries* table = &function_tables::log2_of_one_plus;
  const Role role = channel.role();
  const int top = width - 1;
  const int kept = std::min(top, series_input_bits);
  const int ring = kept < top ? 64 : table->bits_read(top);
  const Digits digits(width - least);
  const auto at_a = [role](u64 value) { return role == Role::a ? value : 0; };

  const Split<u64> split = as_split(role, x);
  AdditiveBits bits = co_await to_bits(channel, split, width);
  const std::size_t stride = bits.part.stride();
  const auto places = static_cast<std::size_t>(width - least);
  bits = {{places, x.size(), bits.part.words().slice(least * stride, places * stride)}};
  bits = co_await leading_zeros(channel, bits);
  bits = digits.flags(bits.part);
  std::vector<Halves<u64>> flags = co_await to_integers(channel, bits, ring);

  const auto total = [&](u64 start, const std::vector<u64>& weights) {
    const Halves<u64> sum{filled(x.size(), at_a(start))};
    add_weighted(flags, weights, sum);
    return sum.part;
  };
  const Buffer<u64> zeros = total(0, digits.shifts());
  const Swap<u64> low(channel, total(1, digits.growths(false)), ring);
  const Swap<u64> high(channel, total(1, digits.growths(true)), ring);
  flags.clear();
  co_await channel.round();

  const Additive<u64> product = multiply(low.replicated(), high.replicated());
  const Replicated<u64> power = co_await reshare(channel, product, ring);

  // Without its leading one, even a value of 62 bits is small enough to truncate.
  Additive<u64> rest = multiply(x, power);
  for (u64& part : rest.part) part -= at_a(u64{1} << top);
  if (kept < top) {
    const Replicated<u64> fraction = co_await truncate(channel, rest, top - kept);
    rest = co_await series(channel, fraction, kept, table);
  } else {
    rest = co_await series(channel, rest, kept, table);
  }
  co_return {map(
      [whole = at_a(top)](u64 z, u64 part) { return ((whole - z) << series_output_bits) + part; },
      zeros, rest.part)};
}

}  // namespace mpc
