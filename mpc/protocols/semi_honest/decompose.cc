#include "mpc/protocols/semi_honest/decompose.h"

#include "mpc/protocols/semi_honest/bit_products.h"

// Both are parallel prefixes in Sklansky's form, with a fan-in of three. Before a step, each
// position covers the run from the start of its block up to itself. The step joins three blocks.
namespace mpc {
namespace {

// The last positions of the blocks that come before position i in its group of three.
struct Earlier {
  Earlier(std::size_t i, std::size_t block)
      : count(i / block % 3), nearer(i / block * block - 1), farther(nearer - block) {}

  std::size_t count;
  std::size_t nearer;
  std::size_t farther;
};

// The product of a run, for planes that start at `first`.
Term joined_product(std::size_t first, std::size_t i, const Earlier& earlier) {
  const std::size_t own = first + i;
  if (earlier.count == 0) return {own, {own}};
  if (earlier.count == 1) return {own, {own, first + earlier.nearer}};
  return {own, {own, first + earlier.nearer, first + earlier.farther}};
}

// Plane i says that a run generates a carry, and plane size + i that it propagates one.
Layer carry_step(std::size_t size, std::size_t block) {
  std::vector<Term> terms;
  for (std::size_t i = 0; i < size; ++i) {
    const Earlier earlier(i, block);
    terms.push_back({i, {i}});
    if (earlier.count > 0) terms.push_back({i, {size + i, earlier.nearer}});
    if (earlier.count > 1) {
      terms.push_back({i, {size + i, size + earlier.nearer, earlier.farther}});
    }
    if (i >= 3 * block) terms.push_back(joined_product(size, i, earlier));
  }
  return {2 * size, terms};
}

Layer product_step(std::size_t size, std::size_t block) {
  std::vector<Term> terms;
  terms.reserve(size);
  for (std::size_t i = 0; i < size; ++i) {
    terms.push_back(joined_product(0, i, Earlier(i, block)));
  }
  return {size, terms};
}

}  // namespace

// Bit i of m + lambda is m_i + lambda_i + the carry out of the bits below.
template <Word W>
Task<AdditiveBits> to_bits(Channel channel, Split<W> x, int width) {
  const Role role = channel.role();
  const BitPlanes summand = to_planes(x.part, width);
  const BitPlanes lambda = deal(channel, summand);
  co_await channel.round();

  const std::size_t size = width - 1;
  AdditiveBits runs{BitPlanes::zeros(2 * size, x.size())};
  for (std::size_t i = 0; role != Role::dealer && i < size; ++i) {
    for (std::size_t j = 0; j < summand.stride(); ++j) {
      runs.part[i][j] = summand[i][j] & lambda[i][j];
    }
    runs.part.add(size + i, lambda[i]);
    if (role == Role::a) runs.part.add(size + i, summand[i]);
  }
  for (std::size_t block = 1; block < size; block *= 3) {
    const Layer* layer = layer_of<carry_step>(size, block);
    runs = co_await evaluate(channel, layer, runs, block == 1 ? DealerPart::zero : DealerPart::any);
  }

  const BitPlanes bits = role == Role::b ? BitPlanes::zeros(width, x.size()) : summand;
  for (std::size_t i = 0; i < size; ++i) bits.add(i + 1, runs.part[i]);
  co_return {bits};
}

template Task<AdditiveBits> to_bits(Channel, Split<u64>, int);
template Task<AdditiveBits> to_bits(Channel, Split<u248>, int);

Task<AdditiveBits> leading_zeros(Channel channel, AdditiveBits bits) {
  const bool at_a = channel.role() == Role::a;
  const std::size_t size = bits.part.planes();

  // Plane i comes to say that the top i + 1 bits are all clear.
  AdditiveBits clear{BitPlanes::zeros(size, bits.part.count())};
  for (std::size_t i = 0; i < size; ++i) {
    clear.part.add(i, bits.part[size - 1 - i]);
    if (at_a) clear.part.flip(i);
  }
  for (std::size_t block = 1; block < size; block *= 3) {
    const Layer* layer = layer_of<product_step>(size, block);
    clear = co_await evaluate(channel, layer, clear, DealerPart::any);
  }

  // The highest set bit is where that stops being true.
  for (std::size_t i = size - 1; i > 0; --i) clear.part.add(i, clear.part[i - 1]);
  if (at_a) clear.part.flip(0);
  co_return clear;
}

}  // namespace mpc
