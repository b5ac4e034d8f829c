#include "mpc/protocols/semi_honest/bits.h"

// As an integer, a split bit is e + (1 - 2e) sigma. That is linear in what D holds, so once D has
// dealt sigma, A and B can compute shares of it.
namespace mpc {
namespace {

// (1 - 2e) value, without a branch on e.
template <Word W>
W negated_if(W e, W value) {
  return (value ^ -e) + e;
}

template <Word W>
Buffer<W> spread_as(const BitPlanes& bits, std::size_t plane) {
  if constexpr (std::same_as<W, u64>) {
    return bits.spread(plane);
  } else {
    return map([](u64 bit) { return W{bit}; }, bits.spread(plane));
  }
}

}  // namespace

BitSwap::BitSwap(Channel channel, const AdditiveBits& bits)
    : role_(channel.role()),
      summand_(bits.part),
      a_to_b_(channel.transfer(Role::a, Role::b, bits.part)),
      b_to_a_(channel.transfer(Role::b, Role::a, bits.part)) {}

// Each party adds its summand to what the two transfers gave it: pads at D, and a pad and a message
// at A and B.
SplitBits BitSwap::result() const {
  const auto sum = [](u64 summand, u64 first, u64 second) { return summand ^ first ^ second; };
  return {{summand_.planes(), summand_.count(),
           map(sum, summand_.words(), a_to_b_.words(), b_to_a_.words())}};
}

template <Word W>
Task<std::vector<Halves<W>>> to_integers(Channel channel, AdditiveBits bits) {
  const Role role = channel.role();
  const BitSwap swap(channel, bits);
  const Buffer<W> zeros = filled<W>(bits.part.count(), 0);
  const BitPlanes sigma = role == Role::dealer ? swap.result().part : BitPlanes();
  std::vector<Halves<W>> integers(bits.part.planes());
  for (std::size_t i = 0; i < integers.size(); ++i) {
    const Buffer<W> share = deal(channel, role == Role::dealer ? spread_as<W>(sigma, i) : zeros);
    integers[i].part = role == Role::dealer ? zeros : share;
  }
  co_await channel.round();

  if (role == Role::dealer) co_return integers;
  const BitPlanes known = swap.result().part;
  const W at_a = role == Role::a ? 1 : 0;
  for (std::size_t i = 0; i < integers.size(); ++i) {
    integers[i].part = map([at_a](W e, W s) { return (e & at_a) + negated_if(e, s); },
                           spread_as<W>(known, i), integers[i].part);
  }
  co_return integers;
}

template Task<std::vector<Halves<u64>>> to_integers(Channel, AdditiveBits);
template Task<std::vector<Halves<u128>>> to_integers(Channel, AdditiveBits);
template Task<std::vector<Halves<u248>>> to_integers(Channel, AdditiveBits);

void add_weighted(std::span<const Halves<u64>> integers, std::span<const u64> weights,
                  const Halves<u64>& sum) {
  for (std::size_t i = 0; i < integers.size(); ++i) {
    const u64 weight = weights[i];
    if (weight == 0) continue;
    vectorized([weight, integer = integers[i].part.data(), totals = sum.part.span()] {
      for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += weight * integer[j];
    });
  }
}

// With x = m + lambda, the product is e x + (1 - 2e)(sigma m + sigma lambda). D deals sigma and
// sigma lambda.
template <Word W>
Task<Halves<W>> select(Channel channel, AdditiveBits bit, Replicated<W> x, int ring) {
  const Role role = channel.role();
  const BitSwap swap(channel, bit);
  Buffer<W> sigma = x.first;  // Only D's values are read.
  Buffer<W> product = x.first;
  if (role == Role::dealer) {
    sigma = spread_as<W>(swap.result().part, 0);
    product =
        map([](W s, W beta, W alpha) { return -s & (alpha + beta); }, sigma, x.first, x.second);
  }
  sigma = deal(channel, sigma, ring);
  product = deal(channel, product, ring);
  co_await channel.round();

  if (role == Role::dealer) co_return {filled<W>(x.size(), 0)};
  const W at_a = role == Role::a ? ~W{0} : W{0};
  const auto share = [at_a](W e, W m, W mask, W s, W s_lambda) {
    return (-e & ((m & at_a) + mask)) + negated_if(e, s * m + s_lambda);
  };
  co_return {map(share, spread_as<W>(swap.result().part, 0), as_split(role, x).part,
                 role == Role::a ? x.first : x.second, sigma, product)};
}

template Task<Halves<u64>> select(Channel, AdditiveBits, Replicated<u64>, int);
template Task<Halves<u248>> select(Channel, AdditiveBits, Replicated<u248>, int);

}  // namespace mpc
