#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "mpc/core/idle_pages.h"
#include "mpc/core/kernels/vectorized.h"

namespace mpc {

/// Keeps large freed blocks for reuse, since fresh memory costs a page fault every 4 KiB. A block
/// returns to the pool that it came from, whichever thread frees it.
class BufferPool {
 public:
  /// As `smallest`, makes the pool keep, and so count, all but empty blocks.
  static constexpr std::size_t every_block = 1;

  /// Blocks below `smallest` bytes come straight from the heap.
  explicit BufferPool(std::size_t smallest = std::size_t{1} << 12) : smallest_(smallest) {}

  /// While it lives, this thread's buffers come from `pool`, or from the heap if that is null.
  class Scope {
   public:
    explicit Scope(std::shared_ptr<BufferPool> pool);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend class BufferPool;

    std::shared_ptr<BufferPool> pool_;
    const Scope* outer_;
  };

  /// Uninitialised memory, aligned for any word: from this thread's pool if it has one.
  static std::shared_ptr<void> allocate(std::size_t bytes);
  /// The size of the block that a pool gives for `bytes`.
  static std::size_t block_size(std::size_t bytes);

  /// The bytes of the blocks that are out of the pool now.
  std::size_t in_use();
  /// The most that `in_use` has been since the last call.
  std::size_t take_high_water();

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  using Block = std::unique_ptr<void, Free>;

  static Block from_heap(std::size_t bytes);
  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes) noexcept;

  std::size_t smallest_;
  std::mutex mutex_;
  /// Small blocks by their size, with the one that is likeliest to be in cache last.
  std::map<std::size_t, std::vector<Block>> idle_;
  std::size_t idle_bytes_ = 0;
  IdlePages pages_;
  std::size_t in_use_ = 0;
  std::size_t high_water_ = 0;
  std::size_t most_ever_in_use_ = 0;
};

/// A run of uninitialised elements. Copies and slices share the memory, which is freed with the
/// last of them. By convention only the code that made a buffer writes to it.
template <class T>
class Buffer {
 public:
  using value_type = T;

  Buffer() = default;
  explicit Buffer(std::size_t size)
      : owner_(BufferPool::allocate(size * sizeof(T))),
        span_(static_cast<T*>(owner_.get()), size) {}

  std::size_t size() const { return span_.size(); }
  T* data() const { return span_.data(); }
  T& operator[](std::size_t index) const { return span_[index]; }
  std::span<T> span() const { return span_; }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

  Buffer slice(std::size_t start, std::size_t size) const {
    Buffer part = *this;
    part.span_ = span_.subspan(start, size);
    return part;
  }

  /// The same memory as elements of another type, for which it must be aligned.
  template <class Other>
  Buffer<Other> as() const {
    Buffer<Other> view;
    view.owner_ = owner_;
    view.span_ = {reinterpret_cast<Other*>(data()), span_.size_bytes() / sizeof(Other)};
    return view;
  }
  Buffer<std::byte> bytes() const { return as<std::byte>(); }

 private:
  template <class>
  friend class Buffer;

  std::shared_ptr<void> owner_;
  std::span<T> span_;
};

/// to[i] = fn(from[i]...) for each i below `size`. `to` overlaps none of the others.
template <class Fn, class To, class... From>
void map_into(To* __restrict to, std::size_t size, Fn fn, const From*... from) {
  for (std::size_t i = 0; i < size; ++i) to[i] = fn(from[i]...);
}

/// fn(x[i], rest[i]...) for each i. All are as long as `x`.
template <class Fn, class T, class... Rest>
auto map(Fn fn, const Buffer<T>& x, const Buffer<Rest>&... rest) {
  using Result = decltype(fn(x[0], rest[0]...));
  Buffer<Result> result(x.size());
  const auto loop = [fn, size = x.size(), to = result.data(), first = x.data(),
                     ... others = rest.data()] { map_into(to, size, fn, first, others...); };
  if constexpr (sizeof(T) <= 8 && sizeof(Result) <= 8) {
    vectorized(loop);
  } else {
    loop();  // No vector has such lanes.
  }
  return result;
}

/// `size` copies of `value`.
template <class T>
Buffer<T> filled(std::size_t size, T value) {
  Buffer<T> result(size);
  std::fill_n(result.data(), size, value);
  return result;
}

}  // namespace mpc
