#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "tercet/shape.h"

namespace mpc {

/// What the elements of a tensor are.
enum class Kind : std::uint8_t {
  real,     ///< Precise or fixed point when secret, and a double when public.
  integer,  ///< Exact signed 64-bit integers.
  bit,      ///< 0 or 1: the result of a comparison. In the clear, an integer.
};

/// The `fraction_bits` of a secret real unless stated. It is then precise: what is computed from it
/// agrees with arithmetic in doubles, or the run ends with RangeError.
inline constexpr int precise = 72;

/// Those of fixed point where no number is stated, as inside a module. One unit in the last place
/// (ulp) is then 2^-16.
inline constexpr int usual_fraction_bits = 16;

/// A public promise that every element lies in [low, high].
class Bounds {
 public:
  /// No promise.
  Bounds() = default;
  /// Throws InputError unless low <= high.
  Bounds(double low, double high);

  double low() const { return low_; }
  double high() const { return high_; }
  /// Whether both ends are finite.
  bool known() const;
  /// The larger of |low| and |high|.
  double magnitude() const;

  friend bool operator==(const Bounds&, const Bounds&) = default;

 private:
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
};

/// Everything that all parties know about a tensor.
struct Type {
  Shape shape{};
  /// Held as shares, or known to every party.
  bool secret = true;
  Kind kind = Kind::real;
  /// A secret real is held as round(x * 2^fraction_bits). Zero for all other values.
  int fraction_bits = 0;
  Bounds bounds{};
  /// Overflow wraps around instead of being caught; see `mpc::wrapping`.
  bool wraps = false;

  friend bool operator==(const Type&, const Type&) = default;
};

/// "secret real[442, 10] in [-5, 5]".
std::string to_string(const Type& type);

}  // namespace mpc
