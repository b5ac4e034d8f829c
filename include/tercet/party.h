#pragma once

#include <array>
#include <compare>

namespace mpc {

/// One of the three parties.
class Party {
 public:
  /// Throws InputError unless `number` is 0, 1 or 2.
  constexpr Party(int number) : number_(number) {
    if (number < 0 || number > 2) refuse(number);
  }

  /// 0, 1 or 2.
  constexpr int number() const { return number_; }
  /// The party after this one, in the cycle 0, 1, 2, 0.
  constexpr Party next() const { return (number_ + 1) % 3; }
  /// The party before this one.
  constexpr Party previous() const { return (number_ + 2) % 3; }

  friend constexpr auto operator<=>(Party, Party) = default;

 private:
  [[noreturn]] static void refuse(int number);

  int number_;
};

/// Parties 0, 1 and 2.
inline constexpr std::array<Party, 3> all_parties{0, 1, 2};

}  // namespace mpc
