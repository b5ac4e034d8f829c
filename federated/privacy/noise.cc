#include "federated/privacy/noise.h"

#include <array>

// The rejection samplers of Canonne, Kamath and Steinke, "The Discrete Gaussian for Differential
// Privacy" (2020).
namespace mpc::federated {
namespace {

class Sampler {
 public:
  explicit Sampler(RandomStream& random) : random_(random) {}

  // A Laplace proposal of the same scale s is short of the target by exp(-(|x| - s)^2 / (2 s^2)).
  std::int64_t gaussian(u128 scale) {
    for (;;) {
      const u128 size = geometric(scale);
      const bool negative = below(2) == 1;
      if ((negative && size == 0) || size > noise_reach * scale) continue;
      const u128 gap = size > scale ? size - scale : scale - size;
      if (exp_minus(gap * gap, 2 * scale * scale))
        return (negative ? -1 : 1) * static_cast<std::int64_t>(size);
    }
  }

 private:
  u128 below(u128 limit) {
    u128 mask = limit - 1;
    for (int shift = 1; shift < 128; shift *= 2) mask |= mask >> shift;
    for (;;) {
      if (used_ == words_.size()) {
        random_.fill(std::as_writable_bytes(std::span(words_)));
        used_ = 0;
      }
      if (const u128 drawn = words_[used_++] & mask; drawn < limit) return drawn;
    }
  }

  // True with probability e^-g, for g = top / bottom up to 1: coins of g, g / 2, g / 3, ... first
  // fail at an odd place with just that probability.
  bool exp_minus_fraction(u128 top, u128 bottom) {
    u128 place = 1;
    while (below(bottom * place) < top) ++place;
    return place % 2 == 1;
  }

  bool exp_minus(u128 top, u128 bottom) {
    for (; top > bottom; top -= bottom) {
      if (!exp_minus_fraction(1, 1)) return false;
    }
    return exp_minus_fraction(top, bottom);
  }

  // x >= 0 in proportion to exp(-x / scale).
  u128 geometric(u128 scale) {
    u128 size = below(scale);
    while (!exp_minus_fraction(size, scale)) size = below(scale);
    while (exp_minus_fraction(1, 1)) size += scale;
    return size;
  }

  RandomStream& random_;
  std::array<u128, 256> words_{};
  std::size_t used_ = words_.size();
};

}  // namespace

void draw_discrete_gaussians(RandomStream& random, std::int64_t scale,
                             std::span<std::int64_t> samples) {
  Sampler sampler(random);
  for (std::int64_t& sample : samples) sample = sampler.gaussian(scale);
}

}  // namespace mpc::federated
