#pragma once

#include <concepts>
#include <cstdint>

namespace mpc {

using u64 = std::uint64_t;
using u128 = unsigned __int128;
using i128 = __int128;

/// An element of the integers modulo 2^248, in four 64-bit words. The eight bits above those hold
/// whatever arithmetic leaves there, so nothing may read or send them.
///
/// It has room for the product of two precise reals, and is no wider so that rounding one sends
/// under four times what it does in 64 bits.
class u248 {  // NOLINT(readability-identifier-naming): it stands beside u64 and u128.
 public:
  static constexpr int bits = 248;

  u248() = default;
  constexpr u248(u128 low, u128 high) : low_(low), high_(high) {}
  constexpr u248(u128 value) : low_(value), high_(0) {}
  constexpr u248(i128 value) : low_(value), high_(value < 0 ? ~u128{0} : 0) {}
  template <std::integral T>
  constexpr u248(T value) : u248(static_cast<i128>(value)) {}

  /// The whole product, of which `high()` lacks the top eight bits.
  static constexpr u248 product(u128 x, u128 y) {
    const auto times = [](u128 a, u128 b) {
      return u128{static_cast<u64>(a)} * static_cast<u64>(b);
    };
    const u128 low = times(x, y);
    const u128 left = times(x >> 64, y) + (low >> 64);
    const u128 middle = times(x, y >> 64) + static_cast<u64>(left);
    return {middle << 64 | static_cast<u64>(low),
            times(x >> 64, y >> 64) + (left >> 64) + (middle >> 64)};
  }

  constexpr u128 low() const { return low_; }
  constexpr u128 high() const { return high_ << 8 >> 8; }
  /// With those eight bits, which have a meaning only in a `product`.
  constexpr u128 all_high() const { return high_; }
  constexpr explicit operator u64() const { return static_cast<u64>(low_); }

  friend constexpr u248 operator+(u248 x, u248 y) {
    const u128 low = x.low_ + y.low_;
    return {low, x.high_ + y.high_ + (low < x.low_ ? 1 : 0)};
  }
  friend constexpr u248 operator-(u248 x, u248 y) {
    return {x.low_ - y.low_, x.high_ - y.high_ - (x.low_ < y.low_ ? 1 : 0)};
  }
  friend constexpr u248 operator*(u248 x, u248 y) {
    const u248 low = product(x.low_, y.low_);
    return {low.low_, low.high_ + x.low_ * y.high_ + x.high_ * y.low_};
  }
  friend constexpr u248 operator-(u248 x) { return u248(0) - x; }
  friend constexpr u248 operator~(u248 x) { return {~x.low_, ~x.high_}; }
  friend constexpr u248 operator&(u248 x, u248 y) { return {x.low_ & y.low_, x.high_ & y.high_}; }
  friend constexpr u248 operator|(u248 x, u248 y) { return {x.low_ | y.low_, x.high_ | y.high_}; }
  friend constexpr u248 operator^(u248 x, u248 y) { return {x.low_ ^ y.low_, x.high_ ^ y.high_}; }
  /// By 0 to 255 places.
  friend constexpr u248 operator<<(u248 x, int places) {
    if (places >= 128) return {0, x.low_ << (places - 128)};
    return {x.low_ << places, x.high_ << places | x.low_ >> 1 >> (127 - places)};
  }
  friend constexpr u248 operator>>(u248 x, int places) {
    if (places >= 128) return {x.high() >> (places - 128), 0};
    return {x.low_ >> places | x.high() << 1 << (127 - places), x.high() >> places};
  }
  friend constexpr bool operator==(u248 x, u248 y) {
    return x.low_ == y.low_ && x.high() == y.high();
  }
  constexpr u248& operator+=(u248 y) { return *this = *this + y; }
  constexpr u248& operator&=(u248 y) { return *this = *this & y; }
  constexpr u248& operator|=(u248 y) { return *this = *this | y; }

 private:
  u128 low_;
  u128 high_;
};

}  // namespace mpc
