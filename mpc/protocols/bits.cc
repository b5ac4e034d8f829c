#include "mpc/protocols/bits.h"

#include <functional>
#include <utility>

// As an integer, a split bit is e + (1 - 2e) sigma. That is linear in what D holds, so once D has
// dealt sigma, A and B can compute shares of it.
namespace mpc {
namespace {

// (1 - 2e) value, without a branch on e.
u64 negated_if(u64 e, u64 value) { return (value ^ -e) + e; }

}  // namespace

BitSwap::BitSwap(Channel channel, const AdditiveBits& bits)
    : role_(channel.role()),
      summand_(bits.part),
      a_to_b_(channel.transfer(Role::a, Role::b, bits.part)),
      b_to_a_(channel.transfer(Role::b, Role::a, bits.part)) {}

// Each party adds its summand to what the two transfers gave it: pads at D, and a pad and a message
// at A and B.
SplitBits BitSwap::result() const {
  const BitPlanes sum(summand_.planes(), summand_.count());
  const u64* summand = summand_[0];
  const u64* first = a_to_b_[0];
  const u64* second = b_to_a_[0];
  for (u64& word : sum.words()) word = *summand++ ^ *first++ ^ *second++;
  return {sum};
}

Task<Halves<u64>> weighted_sum(Channel channel, AdditiveBits bits, std::vector<u64> weights) {
  const Role role = channel.role();
  const std::size_t count = bits.part.count();
  const BitSwap swap(channel, bits);
  const BitPlanes sigma = role == Role::dealer ? swap.result().part : BitPlanes();
  std::vector<Buffer<u64>> dealt;
  dealt.reserve(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    dealt.push_back(deal(channel, role == Role::dealer ? sigma.spread(i) : Buffer<u64>(count)));
  }
  co_await channel.round();

  Buffer<u64> sum = filled<u64>(count, 0);
  if (role == Role::dealer) co_return {sum};
  const BitPlanes known = swap.result().part;
  const u64 at_a = role == Role::a ? 1 : 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const u64 weight = weights[i];
    sum = map([=](u64 z, u64 e, u64 s) { return z + weight * ((e & at_a) + negated_if(e, s)); },
              sum, known.spread(i), dealt[i]);
  }
  co_return {sum};
}

Task<Halves<u64>> to_integer(Channel channel, AdditiveBits bit) {
  return weighted_sum(channel, std::move(bit), {1});
}

// With x = m + lambda, the product is e x + (1 - 2e)(sigma m + sigma lambda). D deals sigma and
// sigma lambda.
Task<Halves<u64>> select(Channel channel, AdditiveBits bit, Replicated<u64> x) {
  const Role role = channel.role();
  const BitSwap swap(channel, bit);
  Buffer<u64> sigma = x.first;  // Only D's values are read.
  Buffer<u64> product = x.first;
  if (role == Role::dealer) {
    sigma = swap.result().part.spread(0);
    product = map([](u64 s, u64 beta, u64 alpha) { return -s & (alpha + beta); }, sigma, x.first,
                  x.second);
  }
  sigma = deal(channel, sigma);
  product = deal(channel, product);
  co_await channel.round();

  if (role == Role::dealer) co_return {filled<u64>(x.size(), 0)};
  const u64 at_a = role == Role::a ? ~u64{0} : 0;
  const auto share = [at_a](u64 e, u64 m, u64 mask, u64 s, u64 s_lambda) {
    return (-e & ((m & at_a) + mask)) + negated_if(e, s * m + s_lambda);
  };
  co_return {map(share, swap.result().part.spread(0), as_split(role, x).part,
                 role == Role::a ? x.first : x.second, sigma, product)};
}

}  // namespace mpc
