#include "mpc/protocols/series.h"

#include <vector>

#include "mpc/protocols/split.h"
#include "mpc/protocols/tables.h"

// The ring wraps where the circle does, so the angle of x = m + lambda is the sum of an angle u
// that A and B know and an angle v that D knows. For each harmonic,
//   c cos(u + v) + s sin(u + v) = (c cos u + s sin u) cos v + (s cos u - c sin u) sin v.
// D deals cos v and sin v, and A and B multiply their shares by the two brackets. They must get the
// very same brackets, since a difference in the last bit would be multiplied by a random share.
namespace mpc {
namespace {

using tables::one;
using tables::times;

// A point on the unit circle, with 62 fraction bits.
struct Phase {
  std::int64_t cos;
  std::int64_t sin;
};

Phase turned(Phase u, Phase v) {
  return {times(u.cos, v.cos) - times(u.sin, v.sin), times(u.sin, v.cos) + times(u.cos, v.sin)};
}

// The table gives the top bits of the angle, and Taylor's series the rest, to 3e-13.
Phase phase_of(u64 angle) {
  constexpr std::int64_t quarter_turn = 0x6487'ED51'10B4'611A;  // pi / 2
  constexpr std::size_t size = tables::sines.size();
  const std::size_t index = angle >> (64 - tables::index_bits);
  const std::int64_t x = times(
      static_cast<std::int64_t>(angle & low_mask<u64>(64 - tables::index_bits)), quarter_turn);
  const std::int64_t xx = times(x, x);
  const Phase rest{
      one - times(xx, one / 2 - times(xx, one / 24 - times(xx, one / 720))),
      times(x, one - times(xx, one / 6 - times(xx, one / 120 - times(xx, one / 5040))))};
  return turned({tables::sines[(index + size / 4) % size], tables::sines[index]}, rest);
}

// value / 2^bits, to the nearest.
u64 shortened(std::int64_t value, int bits) {
  return static_cast<u64>(((value >> (bits - 1)) + 1) >> 1);
}

}  // namespace

Task<Additive<u64>> series(Channel channel, Replicated<u64> x, int fraction_bits,
                           const Series* table) {
  const Role role = channel.role();
  const std::size_t count = x.size();
  const int gain = series_input_bits - fraction_bits;
  const auto first_phases = [&] {
    const u64 step = table->step << gain;
    return map([step](u64 part) { return phase_of(part * step); }, as_split(role, x).part);
  };

  // For each harmonic, the cosines and then the sines.
  std::vector<Buffer<u64>> dealt;
  {
    const Buffer<Phase> first = role == Role::dealer ? first_phases() : Buffer<Phase>();
    const Buffer<Phase> phases = filled(first.size(), Phase{one, 0});
    const Buffer<u64> waves(2 * count);
    for (const Harmonic& harmonic : table->harmonics) {
      for (std::size_t i = 0; i < phases.size(); ++i) {
        const Phase v = phases[i] = turned(phases[i], first[i]);
        waves[i] = shortened(v.cos, 62 - harmonic.dealt_bits);
        waves[count + i] = shortened(v.sin, 62 - harmonic.dealt_bits);
      }
      const Buffer<u64> share = deal(channel, waves);
      if (role != Role::dealer) dealt.push_back(share);
    }
  }
  co_await channel.round();

  const u64 slope = static_cast<u64>(table->slope) << gain;
  const u64 constant = role == Role::a ? static_cast<u64>(table->constant) : 0;
  const Buffer<u64> sum = map([=](u64 part) { return constant + slope * part; }, x.first);
  if (role == Role::dealer) co_return {sum};

  const Buffer<Phase> first = first_phases();
  const Buffer<Phase> phases = filled(count, Phase{one, 0});
  for (std::size_t k = 0; k < dealt.size(); ++k) {
    const auto [c, s, bits] = table->harmonics[k];
    const u64* waves = dealt[k].data();
    for (std::size_t i = 0; i < count; ++i) {
      const Phase u = phases[i] = turned(phases[i], first[i]);
      sum[i] += shortened(times(c, u.cos) + times(s, u.sin), bits) * waves[i] +
                shortened(times(s, u.cos) - times(c, u.sin), bits) * waves[count + i];
    }
  }
  co_return {sum};
}

}  // namespace mpc
