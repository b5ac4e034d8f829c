#include "mpc/protocols/semi_honest/bit_products.h"

#include <map>
#include <span>

// A swap turns each factor into e + sigma. Expanded, a product of such factors has one term without
// any e, which D computes. Each other term is some e's, which A and B know, times at most two
// sigmas, whose product D deals.
namespace mpc {
namespace {

// The place of `key` in `keys`, where it is added if it is new.
template <class Key>
std::size_t place_of(const Key& key, std::vector<Key>& keys, std::map<Key, std::size_t>& places) {
  const auto [entry, is_new] = places.try_emplace(key, keys.size());
  if (is_new) keys.push_back(key);
  return entry->second;
}

// Planes as a plain pointer, which the compiler can tell that no store changes.
struct Rows {
  explicit Rows(const BitPlanes& planes, std::size_t first = 0)
      : words(planes[first]), stride(planes.stride()) {}

  u64* operator[](std::size_t plane) const { return words + plane * stride; }

  // The plane's word i gets fn(i) added to it.
  template <class Fn>
  void add(std::size_t plane, Fn fn) const {
    u64* target = (*this)[plane];
    const std::size_t size = stride;
#pragma omp simd
    for (std::size_t i = 0; i < size; ++i) target[i] ^= fn(i);
  }

  u64* words;
  std::size_t stride;
};

void add_sigma_products(const Layer& layer, Rows sigma, Rows products) {
  vectorized([=, pairs = std::span(layer.pairs())] {
    for (std::size_t place = 0; place < pairs.size(); ++place) {
      products.add(place, [x = sigma[pairs[place].first],
                           y = sigma[pairs[place].second]](std::size_t i) { return x[i] & y[i]; });
    }
  });
}

// The terms of one factor, and the products of the parts that this party holds whole: sigmas at D,
// and e's at A.
void add_own_terms(const Layer& layer, Rows inputs, Rows parts, bool has_whole, Rows sums) {
  vectorized(
      [=, copies = std::span(layer.copies()),
       products = std::span(layer.products()).first(has_whole ? layer.products().size() : 0)] {
        for (const auto& [output, input] : copies)
          sums.add(output, [x = inputs[input]](std::size_t i) { return x[i]; });
        for (const Layer::Product& term : products) {
          sums.add(term.output, [x = parts[term.factors[0]], y = parts[term.factors[1]],
                                 z = parts[term.factors[term.degree - 1]]](std::size_t i) {
            return x[i] & y[i] & z[i];
          });
        }
      });
}

// A's or B's share of the terms that mix e's and sigmas.
void add_mixed_products(const Layer& layer, Rows e, Rows sigma, Rows pairs, Rows sums) {
  vectorized([=, products = std::span(layer.products())] {
    for (const Layer::Product& term : products) {
      const auto [x, y, z] = term.factors;
      if (term.degree == 2) {
        sums.add(term.output, [ex = e[x], ey = e[y], sx = sigma[x], sy = sigma[y]](std::size_t i) {
          return (ex[i] & sy[i]) ^ (ey[i] & sx[i]);
        });
        continue;
      }
      sums.add(term.output,
               [ex = e[x], ey = e[y], ez = e[z], sx = sigma[x], sy = sigma[y], sz = sigma[z],
                syz = pairs[term.others[0]], sxz = pairs[term.others[1]],
                sxy = pairs[term.others[2]]](std::size_t i) {
                 return (ex[i] & ((ey[i] & sz[i]) ^ syz[i])) ^
                        (ey[i] & ((ez[i] & sx[i]) ^ sxz[i])) ^ (ez[i] & ((ex[i] & sy[i]) ^ sxy[i]));
               });
    }
  });
}

}  // namespace

Layer::Layer(std::size_t outputs, const std::vector<Term>& terms) : outputs_(outputs) {
  std::map<std::size_t, std::size_t> factor_places;
  std::map<Pair, std::size_t> pair_places;
  for (const Term& term : terms) {
    if (term.degree == 1) {
      copies_.emplace_back(term.output, term.factors[0]);
      continue;
    }
    Product product{term.output, term.degree};
    for (std::size_t i = 0; i < term.degree; ++i)
      product.factors[i] = place_of(term.factors[i], factors_, factor_places);
    for (std::size_t i = 0; term.degree == 3 && i < 3; ++i) {
      const Pair others = std::minmax(product.factors[(i + 1) % 3], product.factors[(i + 2) % 3]);
      product.others[i] = place_of(others, pairs_, pair_places);
    }
    products_.push_back(product);
  }
}

Task<AdditiveBits> evaluate(Channel channel, const Layer* layer, AdditiveBits inputs,
                            DealerPart dealer_part) {
  const Role role = channel.role();
  const std::size_t count = inputs.part.count();
  const AdditiveBits factors{BitPlanes(layer->factors().size(), count)};
  for (std::size_t place = 0; place < factors.part.planes(); ++place)
    std::copy_n(inputs.part[layer->factors()[place]], inputs.part.stride(), factors.part[place]);
  const BitSwap swap(channel, factors);

  // If D's part is zero, the pads are shares of the sigmas already.
  const std::size_t dealt_sigmas = dealer_part == DealerPart::zero ? 0 : factors.part.planes();
  BitPlanes parts;
  BitPlanes dealt(dealt_sigmas + layer->pairs().size(), count);
  if (role == Role::dealer) {
    parts = swap.result().part;
    std::fill(std::copy_n(parts[0], dealt_sigmas * parts.stride(), dealt[0]), dealt[dealt.planes()],
              0);
    add_sigma_products(*layer, Rows(parts), Rows(dealt, dealt_sigmas));
  }
  dealt = deal(channel, dealt);
  co_await channel.round();

  if (role != Role::dealer) parts = swap.result().part;
  const BitPlanes outputs = BitPlanes::zeros(layer->outputs(), count);
  add_own_terms(*layer, Rows(inputs.part), Rows(parts), role != Role::b, Rows(outputs));
  if (role != Role::dealer) {
    const Rows sigma(dealer_part == DealerPart::zero ? swap.pad() : dealt);
    add_mixed_products(*layer, Rows(parts), sigma, Rows(dealt, dealt_sigmas), Rows(outputs));
  }
  co_return {outputs};
}

}  // namespace mpc
