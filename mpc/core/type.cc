#include "tercet/type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "tercet/error.h"

namespace mpc {

Bounds::Bounds(double low, double high) : low_(low), high_(high) {
  if (std::isnan(low) || std::isnan(high) || low > high) {
    throw InputError(
        fmt::format("bounds [{}, {}] are not a range: give the low end first", low, high));
  }
}

bool Bounds::known() const { return std::isfinite(magnitude()); }

double Bounds::magnitude() const { return std::max(std::abs(low_), std::abs(high_)); }

std::string to_string(const Type& type) {
  constexpr std::array<std::string_view, 3> kinds{"real", "integer", "bit"};
  const bool is_precise = type.fraction_bits == precise;
  std::string text =
      fmt::format("{} {}{}{}{}", type.secret ? "secret" : "public", type.wraps ? "wrapping " : "",
                  is_precise ? "precise " : "", kinds.at(static_cast<std::size_t>(type.kind)),
                  to_string(type.shape));
  if (type.fraction_bits != 0 && type.fraction_bits != usual_fraction_bits && !is_precise) {
    text += fmt::format(" with {} fraction bits", type.fraction_bits);
  }
  if (type.bounds != Bounds() && type.kind != Kind::bit) {
    text += fmt::format(" in [{}, {}]", type.bounds.low(), type.bounds.high());
  }
  return text;
}

}  // namespace mpc
