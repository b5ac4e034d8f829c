#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <variant>

#include "mpc/core/shares.h"
#include "mpc/protocols/channel.h"

namespace mpc {

/// Small enough that a protocol's passes over one chunk stay in a core's cache. It is part of the
/// wire protocol, so it never depends on the host.
inline constexpr std::size_t chunk_elements = 8192;

namespace detail {

template <Word W>
void place(const Buffer<W>& chunk, Buffer<W>& whole, std::size_t start, std::size_t size) {
  if (whole.size() == 0) whole = Buffer<W>(size);
  std::ranges::copy(chunk, whole.begin() + start);
}

template <Word W>
void place(const Replicated<W>& chunk, Replicated<W>& whole, std::size_t start, std::size_t size) {
  place(chunk.first, whole.first, start, size);
  place(chunk.second, whole.second, start, size);
}

template <Word W>
void place(const Additive<W>& chunk, Additive<W>& whole, std::size_t start, std::size_t size) {
  place(chunk.part, whole.part, start, size);
}

template <class... Forms>
void place(const std::variant<Forms...>& chunk, std::variant<Forms...>& whole, std::size_t start,
           std::size_t size) {
  std::visit(
      [&]<class Form>(const Form& part) {
        if (!std::holds_alternative<Form>(whole)) whole = Form();
        if constexpr (requires(Form form) { place(part, form, start, size); }) {
          place(part, std::get<Form>(whole), start, size);
        }
      },
      chunk);
}

template <class Result>
Task<void> run_chunk(Task<Result> task, Result* whole, std::size_t start, std::size_t size) {
  const Result chunk = co_await task;
  place(chunk, *whole, start, size);
}

}  // namespace detail

/// Runs an elementwise protocol over `size` elements, as protocol(channel, start, count) on each
/// chunk. The chunks share their rounds and take turns to deal, and the first are on the wire while
/// the last are being computed.
template <class Protocol, class Result = typename std::invoke_result_t<
                              Protocol, Channel, std::size_t, std::size_t>::Result>
Task<Result> in_chunks(Channel channel, std::size_t size, Protocol protocol) {
  if (size <= chunk_elements) co_return co_await protocol(channel, 0, size);
  Result whole;
  const std::function<Task<void>(Channel, std::size_t)> start = [&](Channel child, std::size_t i) {
    const std::size_t first = i * chunk_elements;
    return detail::run_chunk<Result>(protocol(child, first, std::min(chunk_elements, size - first)),
                                     &whole, first, size);
  };
  co_await channel.children((size + chunk_elements - 1) / chunk_elements, start);
  co_return whole;
}

}  // namespace mpc
