#include "mpc/protocols/semi_honest/series.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "mpc/protocols/common/tables.h"
#include "mpc/protocols/semi_honest/split.h"

// The ring wraps where the circle does, so the angle of x = m + lambda is the sum of an angle u
// that A and B know and an angle v that D knows. For each harmonic,
//   c cos(u + v) + s sin(u + v) = (c cos u + s sin u) cos v + (s cos u - c sin u) sin v.
// D deals cos v and sin v, and A and B multiply their shares by the two brackets. They must get the
// very same brackets, since a difference in the last bit would be multiplied by a random share. So
// nothing here comes from libm, and doubles are only added and multiplied, which IEEE 754 fixes.
namespace mpc {
namespace {

using function_tables::one;
using function_tables::times;

// A point on the unit circle, with 62 fraction bits.
struct Phasor {
  std::int64_t cos;
  std::int64_t sin;
};

// The table gives the top bits of the angle, and Taylor's series the rest, to 1e-18.
Phasor phase_of(u64 angle) {
  constexpr std::int64_t quarter_turn = 0x6487'ED51'10B4'611A;  // pi / 2
  constexpr std::size_t size = function_tables::sines.size();
  const std::size_t index = angle >> (64 - function_tables::index_bits);
  const std::int64_t x =
      times(static_cast<std::int64_t>(angle & low_mask<u64>(64 - function_tables::index_bits)),
            quarter_turn);
  const std::int64_t xx = times(x, x);
  Phasor rest{one / 3'628'800, one / 362'880};
  for (const std::int64_t factorial : {40'320, 720, 24, 2, 1})
    rest.cos = one / factorial - times(xx, rest.cos);
  for (const std::int64_t factorial : {5'040, 120, 6, 1})
    rest.sin = one / factorial - times(xx, rest.sin);
  rest.sin = times(x, rest.sin);
  const Phasor top{function_tables::sines[(index + size / 4) % size],
                   function_tables::sines[index]};
  return {times(top.cos, rest.cos) - times(top.sin, rest.sin),
          times(top.sin, rest.cos) + times(top.cos, rest.sin)};
}

// The nearest integer, for a size below 2^51. Adding this much leaves no bits for a fraction.
u64 nearest_word(double value) {
  constexpr double shift = 0x1.8p52;
  return std::bit_cast<u64>(value + shift) - std::bit_cast<u64>(shift);
}

// The cosines and sines of 1, 2, 3... times some angles.
class Multiples {
 public:
  Multiples(const Buffer<u64>& parts, u64 step)
      : first_cos_(parts.size()),
        first_sin_(parts.size()),
        cos_(filled(parts.size(), 1.0)),
        sin_(filled(parts.size(), 0.0)) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Phasor phase = phase_of(parts[i] * step);
      first_cos_[i] = static_cast<double>(phase.cos) * 0x1p-62;
      first_sin_[i] = static_cast<double>(phase.sin) * 0x1p-62;
    }
  }

  // Goes on to the next multiple, and calls use(i, cosine, sine) for each angle.
  template <class Use>
  void advance(Use use) const {
    vectorized([use, size = cos_.size(), cos = cos_.data(), sin = sin_.data(),
                first_cos = first_cos_.data(), first_sin = first_sin_.data()] {
#pragma omp simd
      for (std::size_t i = 0; i < size; ++i) {
        const double next_cos = cos[i] * first_cos[i] - sin[i] * first_sin[i];
        const double next_sin = sin[i] * first_cos[i] + cos[i] * first_sin[i];
        cos[i] = next_cos;
        sin[i] = next_sin;
        use(i, next_cos, next_sin);
      }
    });
  }

 private:
  Buffer<double> first_cos_;
  Buffer<double> first_sin_;
  Buffer<double> cos_;
  Buffer<double> sin_;
};

// For each harmonic, A's or B's shares of the cosines and then of the sines. Only D's angles are
// read.
std::vector<Buffer<u64>> deal_waves(Channel channel, const Buffer<u64>& parts, u64 step,
                                    const FourierSeries& table) {
  const bool dealer = channel.role() == Role::dealer;
  const Multiples angles(dealer ? parts : Buffer<u64>(), step);
  const Buffer<u64> waves(2 * parts.size());
  std::vector<Buffer<u64>> dealt;
  for (const Harmonic& harmonic : table.harmonics) {
    angles.advance([scale = std::ldexp(1.0, harmonic.dealt_bits), cosines = waves.data(),
                    sines = waves.data() + parts.size()](std::size_t i, double cos, double sin) {
      cosines[i] = nearest_word(cos * scale);
      sines[i] = nearest_word(sin * scale);
    });
    const Buffer<u64> share = deal(channel, waves);
    if (!dealer) dealt.push_back(share);
  }
  return dealt;
}

}  // namespace

template <template <Word> class Shares>
Task<Additive<u64>> series(Channel channel, Shares<u64> x, int fraction_bits,
                           const FourierSeries* table) {
  const Role role = channel.role();
  const std::size_t count = x.size();
  const int gain = series_input_bits - fraction_bits;
  const u64 step = table->step << gain;
  const Splitting<u64> split(channel, x);
  const std::vector<Buffer<u64>> dealt =
      deal_waves(channel, role == Role::dealer ? split.part() : as_additive(x).part, step, *table);
  co_await channel.round();

  const u64 slope = static_cast<u64>(table->slope) << gain;
  const u64 constant = role == Role::a ? static_cast<u64>(table->constant) : 0;
  const Buffer<u64> sum =
      map([=](u64 part) { return constant + slope * part; }, as_additive(x).part);
  if (role == Role::dealer) co_return {sum};

  const Multiples angles(split.part(), step);
  for (std::size_t k = 0; k < dealt.size(); ++k) {
    const Harmonic& harmonic = table->harmonics[k];
    angles.advance([c = std::ldexp(static_cast<double>(harmonic.cosine), -harmonic.dealt_bits),
                    s = std::ldexp(static_cast<double>(harmonic.sine), -harmonic.dealt_bits),
                    cosines = dealt[k].data(), sines = dealt[k].data() + count,
                    total = sum.data()](std::size_t i, double cos, double sin) {
      total[i] +=
          nearest_word(c * cos + s * sin) * cosines[i] + nearest_word(s * cos - c * sin) * sines[i];
    });
  }
  co_return {sum};
}

template Task<Additive<u64>> series(Channel, Replicated<u64>, int, const FourierSeries*);
template Task<Additive<u64>> series(Channel, Additive<u64>, int, const FourierSeries*);

// Each harmonic has a ring of its own, just wide enough for its product. Its top 64 bits count.
Task<Additive<u64>> sine_series(Channel channel, Replicated<u64> t,
                                std::span<const double> amplitudes) {
  constexpr int bracket_bits = 54;
  constexpr u64 step = u64{1} << (64 - turn_fraction_bits);
  const auto dealt_bits = [](double amplitude) {
    return std::max(bracket_bits + 1 + std::ilogb(amplitude), sines_fraction_bits - bracket_bits);
  };
  const auto word = [](double value) {
    return static_cast<u128>(static_cast<std::int64_t>(value));
  };
  const bool dealer = channel.role() == Role::dealer;
  const std::size_t count = t.size();
  const Multiples angles(as_split(channel.role(), t).part, step);
  const Buffer<u128> waves(2 * count);
  std::vector<Buffer<u128>> dealt;
  for (const double amplitude : amplitudes) {
    const int bits = dealt_bits(amplitude);
    if (dealer) {
      angles.advance([=, scale = std::ldexp(1.0, bits), all = waves.data()](
                         std::size_t i, double cos, double sin) {
        all[i] = word(cos * scale);
        all[count + i] = word(sin * scale);
      });
    }
    const Buffer<u128> share = deal(channel, waves, bits + bracket_bits + 64 - sines_fraction_bits);
    if (!dealer) dealt.push_back(share);
  }
  co_await channel.round();

  const Buffer<u64> sum = filled<u64>(count, 0);
  for (std::size_t k = 0; k < dealt.size(); ++k) {
    angles.advance([=, size = std::ldexp(amplitudes[k], bracket_bits),
                    dropped = dealt_bits(amplitudes[k]) + bracket_bits - sines_fraction_bits,
                    all = dealt[k].data(),
                    total = sum.data()](std::size_t i, double cos, double sin) {
      total[i] += static_cast<u64>(
          (word(size * sin) * all[i] + word(size * cos) * all[count + i]) >> dropped);
    });
  }
  co_return {sum};
}

}  // namespace mpc
