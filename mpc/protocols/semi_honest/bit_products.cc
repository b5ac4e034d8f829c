#include "mpc/protocols/semi_honest/bit_products.h"

#include <functional>
#include <map>
#include <span>
#include <utility>

// A swap turns each factor into e + sigma. Expanded, a product of such factors has one term without
// any e, which D computes. Each other term is some e's, which A and B know, times at most two
// sigmas, whose product D deals.
namespace mpc {
namespace {

// Where the factors lie among the swapped planes, and their pairs among the dealt ones.
struct Layout {
  Layout(const Layer& layer, DealerPart dealer_part) {
    for (const Term& term : layer.terms) {
      if (term.degree == 1) continue;
      for (const std::size_t input : std::span(term.factors).first(term.degree)) {
        factors.try_emplace(input, factors.size());
      }
      if (term.degree == 2) continue;
      for (std::size_t i = 0; i < 3; ++i) pairs.try_emplace(pair_without(term, i), pairs.size());
    }
    dealt_sigmas = dealer_part == DealerPart::zero ? 0 : factors.size();
  }

  static std::pair<std::size_t, std::size_t> pair_without(const Term& term, std::size_t i) {
    return std::minmax(term.factors[(i + 1) % 3], term.factors[(i + 2) % 3]);
  }
  std::size_t factor(const Term& term, std::size_t i) const { return factors.at(term.factors[i]); }
  std::size_t other_two(const Term& term, std::size_t i) const {
    return dealt_sigmas + pairs.at(pair_without(term, i));
  }

  std::map<std::size_t, std::size_t> factors;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> pairs;
  std::size_t dealt_sigmas;
};

// target[i] ^= fn(sources[i]...) over one plane.
template <class Fn, class... Sources>
void accumulate(u64* target, std::size_t size, Fn fn, const Sources*... sources) {
  vectorized([=] {
    for (std::size_t i = 0; i < size; ++i) target[i] ^= fn(sources[i]...);
  });
}

void write_sigma_products(const Layout& layout, const BitPlanes& sigma, const BitPlanes& to_deal) {
  std::ranges::fill(to_deal.words(), 0);
  for (std::size_t i = 0; i < layout.dealt_sigmas; ++i) to_deal.add(i, sigma[i]);
  for (const auto& [pair, place] : layout.pairs) {
    accumulate(to_deal[layout.dealt_sigmas + place], sigma.stride(), std::bit_and(),
               sigma[layout.factors.at(pair.first)], sigma[layout.factors.at(pair.second)]);
  }
}

// The product of the parts that this party holds whole: sigmas at D, and e's at A.
void add_whole_product(const Term& term, const Layout& layout, const BitPlanes& parts, u64* sum) {
  accumulate(
      sum, parts.stride(), [](u64 x, u64 y, u64 z) { return x & y & z; },
      parts[layout.factor(term, 0)], parts[layout.factor(term, 1)],
      parts[layout.factor(term, term.degree - 1)]);
}

// A's or B's share of the terms that mix e's and sigmas.
void add_mixed_products(const Term& term, const Layout& layout, const BitPlanes& e,
                        const BitPlanes& sigma, const BitPlanes& dealt, u64* sum) {
  for (std::size_t i = 0; i < term.degree; ++i) {
    const std::size_t x = layout.factor(term, i);
    const std::size_t y = layout.factor(term, (i + 1) % term.degree);
    if (term.degree == 2) {
      accumulate(sum, e.stride(), std::bit_and(), e[x], sigma[y]);
    } else {
      accumulate(
          sum, e.stride(),
          [](u64 e_x, u64 e_y, u64 s_z, u64 s_yz) { return e_x & ((e_y & s_z) ^ s_yz); }, e[x],
          e[y], sigma[layout.factor(term, (i + 2) % 3)], dealt[layout.other_two(term, i)]);
    }
  }
}

}  // namespace

Task<AdditiveBits> evaluate(Channel channel, Layer layer, AdditiveBits inputs,
                            DealerPart dealer_part) {
  const Role role = channel.role();
  const std::size_t count = inputs.part.count();
  const Layout layout(layer, dealer_part);

  const AdditiveBits factors{BitPlanes(layout.factors.size(), count)};
  for (const auto& [input, place] : layout.factors) {
    std::copy_n(inputs.part[input], inputs.part.stride(), factors.part[place]);
  }
  const BitSwap swap(channel, factors);

  BitPlanes parts = role == Role::dealer ? swap.result().part : BitPlanes();
  BitPlanes dealt(layout.dealt_sigmas + layout.pairs.size(), count);
  if (role == Role::dealer) write_sigma_products(layout, parts, dealt);
  dealt = deal(channel, dealt);
  co_await channel.round();

  if (role != Role::dealer) parts = swap.result().part;
  const BitPlanes& sigma = dealer_part == DealerPart::zero ? swap.pad() : dealt;
  const BitPlanes outputs = BitPlanes::zeros(layer.outputs, count);
  for (const Term& term : layer.terms) {
    if (term.degree == 1) {
      outputs.add(term.output, inputs.part[term.factors[0]]);
      continue;
    }
    u64* sum = outputs[term.output];
    if (role != Role::b) add_whole_product(term, layout, parts, sum);
    if (role != Role::dealer) add_mixed_products(term, layout, parts, sigma, dealt, sum);
  }
  co_return {outputs};
}

}  // namespace mpc
