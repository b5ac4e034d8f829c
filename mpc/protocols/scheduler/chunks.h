#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <variant>

#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"

namespace mpc {

/// Small enough that a protocol's passes over one chunk stay in a core's cache. It is part of the
/// wire protocol, so it never depends on the host.
inline constexpr std::size_t chunk_elements = 8192;

/// What the three parties send in all for one element of a product of integers.
inline constexpr std::size_t product_bytes = 3 * sizeof(u64);

/// How many chunks start together, so that each party sends about `in_flight` for them, if the
/// three send `element_bytes` in all for an element. A multiple of three, so that all deal alike.
constexpr std::size_t chunks_in(std::size_t in_flight, std::size_t element_bytes = product_bytes) {
  const std::size_t each_for_three = std::max(element_bytes, product_bytes) * chunk_elements;
  const bool rounds_up = in_flight % each_for_three >= each_for_three / 2;
  return 3 * std::max<std::size_t>(in_flight / each_for_three + (rounds_up ? 1 : 0), 1);
}

/// Copies a chunk to `start` in a whole of `size` elements, which the first call allocates.
template <Word W>
void place_chunk(const Buffer<W>& chunk, Buffer<W>& whole, std::size_t start, std::size_t size) {
  if (whole.size() == 0) whole = Buffer<W>(size);
  std::ranges::copy(chunk, whole.begin() + start);
}

template <Word W>
void place_chunk(const Replicated<W>& chunk, Replicated<W>& whole, std::size_t start,
                 std::size_t size) {
  place_chunk(chunk.first, whole.first, start, size);
  place_chunk(chunk.second, whole.second, start, size);
}

template <Word W>
void place_chunk(const Additive<W>& chunk, Additive<W>& whole, std::size_t start,
                 std::size_t size) {
  place_chunk(chunk.part, whole.part, start, size);
}

template <class... Forms>
void place_chunk(const std::variant<Forms...>& chunk, std::variant<Forms...>& whole,
                 std::size_t start, std::size_t size) {
  std::visit(
      [&]<class Form>(const Form& part) {
        if (!std::holds_alternative<Form>(whole)) whole = Form();
        if constexpr (requires(Form form) { place_chunk(part, form, start, size); }) {
          place_chunk(part, std::get<Form>(whole), start, size);
        }
      },
      chunk);
}

namespace detail {

template <class Result>
Task<void> run_chunk(Task<Result> task, Result* whole, std::size_t start, std::size_t size) {
  const Result chunk = co_await task;
  place_chunk(chunk, *whole, start, size);
}

}  // namespace detail

/// Runs an elementwise protocol over `size` elements, as protocol(channel, start, count) on each
/// chunk. The chunks share their rounds and take turns to deal, and start a few at a time.
template <class Protocol, class Result = typename std::invoke_result_t<
                              Protocol, Channel, std::size_t, std::size_t>::Result>
Task<Result> in_chunks(Channel channel, std::size_t size, Protocol protocol,
                       std::size_t element_bytes = product_bytes) {
  if (size <= chunk_elements) co_return co_await protocol(channel, 0, size);
  Result whole;
  const std::function<Task<void>(Channel, std::size_t)> start = [&](Channel child, std::size_t i) {
    const std::size_t first = i * chunk_elements;
    return detail::run_chunk<Result>(protocol(child, first, std::min(chunk_elements, size - first)),
                                     &whole, first, size);
  };
  co_await channel.children((size + chunk_elements - 1) / chunk_elements,
                            chunks_in(channel.in_flight(), element_bytes), start);
  co_return whole;
}

}  // namespace mpc
