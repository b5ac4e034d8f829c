#include "mpc/protocols/semi_honest/carry.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "mpc/protocols/semi_honest/bit_products.h"

// A run of bits generates a carry (G) or propagates one (P), never both. The runs start as digits
// of three bits, and are merged three at a time. Run i has its G in plane 2i and its P in 2i + 1.
namespace mpc {
namespace {

constexpr int digit_bits = 3;
constexpr std::size_t fan_in = 3;
// Dealt planes for each whole digit.
constexpr int code_planes = (1 << digit_bits) - 1;

// For 64 elements, word v marks those whose digit equals v. The digit's planes are `stride` apart.
template <int bits>
std::array<u64, 1 << bits> one_hot(const u64* digit, std::size_t stride) {
  std::array<u64, 1 << bits> hot{};
#pragma GCC unroll 8
  for (int value = 0; value < 1 << bits; ++value) {
    hot[value] = ~u64{0};
#pragma GCC unroll 3
    for (int bit = 0; bit < bits; ++bit) {
      hot[value] &= (value >> bit & 1) != 0 ? digit[bit * stride] : ~digit[bit * stride];
    }
  }
  return hot;
}

// For a digit of lambda, the planes [digit >= 1], [digit >= 2] and so on.
template <int bits>
void write_code(const u64* digit, u64* code, std::size_t stride) {
  vectorized([=] {
#pragma omp simd
    for (std::size_t i = 0; i < stride; ++i) {
      const auto hot = one_hot<bits>(digit + i, stride);
      u64 at_least = 0;
#pragma GCC unroll 8
      for (int value = (1 << bits) - 1; value > 0; --value) {
        at_least ^= hot[value];
        code[(value - 1) * stride + i] = at_least;
      }
    }
  });
}

// With t the largest digit and v that of m, G = [lambda's digit >= t + 1 - v] and
// G + P = [lambda's digit >= t - v]. A and B know v, so they pick their shares from the code, and A
// adds [digit >= 0], which is 1.
template <int bits>
void write_run(bool at_a, const u64* digit, const u64* code, u64* run, std::size_t stride) {
  constexpr int largest = (1 << bits) - 1;
  vectorized([=, one = at_a ? ~u64{0} : 0] {
#pragma omp simd
    for (std::size_t i = 0; i < stride; ++i) {
      const auto hot = one_hot<bits>(digit + i, stride);
      u64 generates = 0;
      u64 fills = one & hot[largest];
#pragma GCC unroll 8
      for (int least = 1; least <= largest; ++least) {
        const u64 at_least = code[(least - 1) * stride + i];
        generates ^= at_least & hot[largest + 1 - least];
        fills ^= at_least & hot[largest - least];
      }
      run[i] = generates;
      run[stride + i] = generates ^ fills;
    }
  });
}

// Calls write(digit, its bits as a constant) for each digit of `width` bits.
template <class Write>
void for_each_digit(int width, Write write) {
  static_assert(digit_bits == 3);
  const int whole = width / digit_bits;
  for (int digit = 0; digit < whole; ++digit) write(digit, std::integral_constant<int, 3>());
  if (width % digit_bits == 2) write(whole, std::integral_constant<int, 2>());
  if (width % digit_bits == 1) write(whole, std::integral_constant<int, 1>());
}

BitPlanes digit_runs(Role role, const BitPlanes& m, int width, const BitPlanes& codes) {
  const std::size_t planes = 2 * ((width + digit_bits - 1) / digit_bits);
  if (role == Role::dealer) return BitPlanes::zeros(planes, m.count());
  BitPlanes runs(planes, m.count());
  for_each_digit(width, [&](std::size_t digit, auto bits) {
    write_run<bits()>(role == Role::a, m[digit * digit_bits], codes[digit * code_planes],
                      runs[2 * digit], runs.stride());
  });
  return runs;
}

// G = G_2 + P_2 G_1 + P_2 P_1 G_0 and P = P_2 P_1 P_0. No carry enters the lowest run, so it needs
// no P.
Layer merging(std::size_t runs, std::size_t /*block*/) {
  std::vector<Term> terms;
  std::size_t outputs = 0;
  for (std::size_t first = 0; first < runs; first += fan_in) {
    const std::size_t size = std::min(fan_in, runs - first);
    const auto g = [first](std::size_t i) { return 2 * (first + i); };
    const auto p = [first](std::size_t i) { return 2 * (first + i) + 1; };
    const std::size_t merged_g = outputs++;
    const std::size_t merged_p = outputs++;
    const std::size_t top = size - 1;

    terms.push_back({merged_g, {g(top)}});
    if (size > 1) terms.push_back({merged_g, {p(top), g(top - 1)}});
    if (size > 2) terms.push_back({merged_g, {p(2), p(1), g(0)}});
    if (first == 0) continue;
    if (size == 1) terms.push_back({merged_p, {p(0)}});
    if (size == 2) terms.push_back({merged_p, {p(1), p(0)}});
    if (size == 3) terms.push_back({merged_p, {p(2), p(1), p(0)}});
  }
  return {outputs, terms};
}

}  // namespace

BitPlanes deal_digits(Channel channel, const BitPlanes& summand, int width) {
  const BitPlanes codes(width / digit_bits * code_planes + (1 << width % digit_bits) - 1,
                        summand.count());
  if (channel.role() == Role::dealer) {
    for_each_digit(width, [&](std::size_t digit, auto bits) {
      write_code<bits()>(summand[digit * digit_bits], codes[digit * code_planes], codes.stride());
    });
  }
  return deal(channel, codes);
}

Task<AdditiveBits> carry_from_digits(Channel channel, BitPlanes summand, BitPlanes codes,
                                     int width) {
  const Role role = channel.role();
  const std::size_t count = summand.count();
  const AdditiveBits result{BitPlanes::zeros(1, count)};
  if (width == 0) co_return result;

  AdditiveBits runs{digit_runs(role, summand, width, codes)};
  codes = summand = BitPlanes();  // Their memory goes back early.

  for (DealerPart part = DealerPart::zero; runs.part.planes() > 2; part = DealerPart::any) {
    const Layer* layer = layer_of<merging>(runs.part.planes() / 2, 1);
    runs = co_await evaluate(channel, layer, runs, part);
  }
  result.part.add(0, runs.part[0]);
  co_return result;
}

Task<AdditiveBits> carry(Channel channel, BitPlanes summand, int width) {
  BitPlanes codes;
  if (width > 0) {
    codes = deal_digits(channel, summand, width);
    co_await channel.round();
  }
  Task<AdditiveBits> merged =
      carry_from_digits(channel, std::move(summand), std::move(codes), width);
  co_return co_await merged;
}

}  // namespace mpc
