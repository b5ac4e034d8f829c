#pragma once

#include <cstddef>

#include "mpc/core/buffer.h"
#include "mpc/core/word.h"

namespace mpc {

/// Party i's view of x = x_0 + x_1 + x_2: it holds x_i and x_(i+1). Any two parties can open x.
template <Word W>
struct Replicated {
  using Element = W;

  Buffer<W> first;
  Buffer<W> second;

  std::size_t size() const { return first.size(); }
  Replicated slice(std::size_t start, std::size_t size) const {
    return {first.slice(start, size), second.slice(start, size)};
  }
};

/// Party i's view of z = z_0 + z_1 + z_2: it holds z_i alone. Local products have this form. The
/// summands are not uniform, so they never leave a party without a pad.
template <Word W>
struct Additive {
  using Element = W;

  Buffer<W> part;

  std::size_t size() const { return part.size(); }
  Additive slice(std::size_t start, std::size_t size) const { return {part.slice(start, size)}; }
};

/// Applies a linear function of buffers to shares, which needs no communication.
template <class Fn, Word W, class... Rest>
auto componentwise(const Fn& fn, const Replicated<W>& x, const Rest&... rest) {
  auto first = fn(x.first, rest.first...);
  auto second = fn(x.second, rest.second...);
  return Replicated<typename decltype(first)::value_type>{first, second};
}

template <class Fn, Word W, class... Rest>
auto componentwise(const Fn& fn, const Additive<W>& x, const Rest&... rest) {
  auto part = fn(x.part, rest.part...);
  return Additive<typename decltype(part)::value_type>{part};
}

template <Word W>
Additive<W> as_additive(const Replicated<W>& x) {
  return {x.first};
}

template <Word W>
Additive<W> as_additive(const Additive<W>& x) {
  return x;
}

}  // namespace mpc
