#include "mpc/protocols/carry.h"

#include <algorithm>
#include <utility>

#include "mpc/protocols/bit_products.h"

// A run of bits generates a carry (G) or propagates one (P), never both. The runs start as digits
// of three bits, and are merged three at a time. Run i has its G in plane 2i and its P in 2i + 1.
namespace mpc {
namespace {

constexpr int digit_bits = 3;
constexpr std::size_t fan_in = 3;
// Dealt planes for each whole digit.
constexpr int code_planes = (1 << digit_bits) - 1;

// Plane v marks the elements whose digit of `bits` bits, from plane `lowest` up, equals v.
void write_one_hot(const BitPlanes& summand, int lowest, int bits, const BitPlanes& hot) {
  const std::size_t stride = summand.stride();
  std::fill_n(hot[0], stride, ~u64{0});
  for (int bit = 0; bit < bits; ++bit) {
    const u64* plane = summand[lowest + bit];
    for (int value = 0; value < 1 << bit; ++value) {
      u64* clear = hot[value];
      u64* set = hot[value + (1 << bit)];
      for (std::size_t i = 0; i < stride; ++i) {
        set[i] = clear[i] & plane[i];
        clear[i] &= ~plane[i];
      }
    }
  }
}

// For each digit of lambda, the planes [digit >= 1], [digit >= 2] and so on.
void write_codes(const BitPlanes& lambda, int width, const BitPlanes& codes) {
  const BitPlanes hot(1 << digit_bits, lambda.count());
  for (int lowest = 0, first = 0; lowest < width; lowest += digit_bits, first += code_planes) {
    const int bits = std::min(digit_bits, width - lowest);
    write_one_hot(lambda, lowest, bits, hot);
    for (int value = (1 << bits) - 1; value > 0; --value) {
      codes.add(first + value - 1, hot[value]);
      hot.add(value - 1, hot[value]);
    }
  }
}

// With t the largest digit and v that of m, G = [lambda's digit >= t + 1 - v] and
// G + P = [lambda's digit >= t - v]. A and B know v, so they pick their shares from the code.
void write_digit_runs(Role role, const BitPlanes& m, int width, const BitPlanes& codes,
                      const BitPlanes& runs) {
  const std::size_t stride = m.stride();
  const BitPlanes hot(1 << digit_bits, m.count());
  for (int digit = 0; digit * digit_bits < width; ++digit) {
    const int bits = std::min(digit_bits, width - digit * digit_bits);
    const int largest = (1 << bits) - 1;
    write_one_hot(m, digit * digit_bits, bits, hot);
    u64* __restrict generates = runs[2 * digit];
    u64* __restrict propagates = runs[2 * digit + 1];
    for (int least = 1; least <= largest; ++least) {
      const u64* at_least = codes[digit * code_planes + least - 1];
      const u64* overflows = hot[largest + 1 - least];
      const u64* fills = hot[largest - least];
      for (std::size_t i = 0; i < stride; ++i) {
        generates[i] ^= at_least[i] & overflows[i];
        propagates[i] ^= at_least[i] & (overflows[i] ^ fills[i]);
      }
    }
    if (role == Role::a) runs.add(2 * digit + 1, hot[largest]);  // [digit >= 0] is 1.
  }
}

// G = G_2 + P_2 G_1 + P_2 P_1 G_0 and P = P_2 P_1 P_0. No carry enters the lowest run, so it needs
// no P.
Layer merging(std::size_t runs) {
  Layer layer;
  for (std::size_t first = 0; first < runs; first += fan_in) {
    const std::size_t size = std::min(fan_in, runs - first);
    const auto g = [first](std::size_t i) { return 2 * (first + i); };
    const auto p = [first](std::size_t i) { return 2 * (first + i) + 1; };
    const std::size_t merged_g = layer.outputs++;
    const std::size_t merged_p = layer.outputs++;
    const std::size_t top = size - 1;

    layer.terms.push_back({merged_g, {g(top)}});
    if (size > 1) layer.terms.push_back({merged_g, {p(top), g(top - 1)}});
    if (size > 2) layer.terms.push_back({merged_g, {p(2), p(1), g(0)}});
    if (first == 0) continue;
    if (size == 1) layer.terms.push_back({merged_p, {p(0)}});
    if (size == 2) layer.terms.push_back({merged_p, {p(1), p(0)}});
    if (size == 3) layer.terms.push_back({merged_p, {p(2), p(1), p(0)}});
  }
  return layer;
}

}  // namespace

BitPlanes deal_digits(Channel channel, const BitPlanes& summand, int width) {
  const BitPlanes codes = BitPlanes::zeros(
      width / digit_bits * code_planes + (1 << width % digit_bits) - 1, summand.count());
  if (channel.role() == Role::dealer) write_codes(summand, width, codes);
  return deal(channel, codes);
}

Task<AdditiveBits> carry_from_digits(Channel channel, BitPlanes summand, BitPlanes codes,
                                     int width) {
  const Role role = channel.role();
  const std::size_t count = summand.count();
  const AdditiveBits result{BitPlanes::zeros(1, count)};
  if (width == 0) co_return result;

  AdditiveBits runs{BitPlanes::zeros(2 * ((width + digit_bits - 1) / digit_bits), count)};
  if (role != Role::dealer) write_digit_runs(role, summand, width, codes, runs.part);
  codes = summand = BitPlanes();  // Every chunk is in flight at once, so memory goes back early.

  for (DealerPart part = DealerPart::zero; runs.part.planes() > 2; part = DealerPart::any) {
    const Layer layer = merging(runs.part.planes() / 2);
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
