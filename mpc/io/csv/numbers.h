#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mpc {

/// Whether a cell is empty or holds a usual word for no value, such as NA, NaN or null.
bool is_missing(std::string_view cell);

/// Whether a cell holds inf or infinity, with either sign.
bool is_infinite(std::string_view cell);

/// A finite number, exactly as a cell gives it.
class Decimal {
 public:
  /// Reads `cell` with `mark`, '.' or ',', as its decimal mark. The other of the two, a space or an
  /// apostrophe may group the thousands. Returns false if the cell is not such a number.
  bool read(std::string_view cell, char mark);

  /// The nearest double, unless the number is too large for one.
  std::optional<double> real() const;
  /// The number, if it is whole and fits.
  std::optional<std::int64_t> integer() const;
  /// One spelling for all of the number's. A fraction counts as its nearest double.
  std::string canonical() const;

 private:
  bool read_whole_part(std::string_view& text, char mark);
  bool read_exponent(std::string_view& text);

  // The value is digits * 10^exponent. The object is reused, so that cells allocate nothing.
  bool negative_ = false;
  std::string digits_;
  std::int64_t exponent_ = 0;
};

/// Whether a cell is a number under either decimal mark.
bool is_number(std::string_view cell);

}  // namespace mpc
