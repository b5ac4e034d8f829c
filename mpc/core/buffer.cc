#include "mpc/core/buffer.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace mpc {
namespace {

constexpr std::size_t cache_line = 64;
// From here on, `block_size` gives multiples of 64 KiB.
constexpr std::size_t least_paged_block = std::size_t{1} << 19;
constexpr std::size_t most_idle_small_bytes = std::size_t{1} << 26;
constexpr std::size_t most_idle_paged_bytes = std::size_t{1} << 29;

thread_local const BufferPool::Scope* current_scope = nullptr;

}  // namespace

BufferPool::Scope::Scope(std::shared_ptr<BufferPool> pool)
    : pool_(std::move(pool)), outer_(std::exchange(current_scope, this)) {}

BufferPool::Scope::~Scope() { current_scope = outer_; }

std::shared_ptr<void> BufferPool::allocate(std::size_t bytes) {
  if (current_scope == nullptr || !current_scope->pool_ ||
      bytes < current_scope->pool_->smallest_) {
    return from_heap(bytes);
  }
  const std::size_t rounded = block_size(bytes);
  const std::shared_ptr<BufferPool>& pool = current_scope->pool_;
  return {pool->take(rounded), [pool, rounded](void* block) { pool->give_back(block, rounded); }};
}

// Eight sizes to each doubling, so that near sizes share blocks and at most an eighth is wasted.
std::size_t BufferPool::block_size(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 8, 1);
  return (bytes + step - 1) / step * step;
}

std::size_t BufferPool::in_use() {
  const std::scoped_lock lock(mutex_);
  return in_use_;
}

std::size_t BufferPool::take_high_water() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(high_water_, in_use_);
}

// A vector that straddles two cache lines costs two loads.
BufferPool::Block BufferPool::from_heap(std::size_t bytes) {
  void* block = nullptr;
  if (bytes < 16 * cache_line) {
    block = std::malloc(std::max<std::size_t>(bytes, 1));
  } else if (posix_memalign(&block, cache_line, bytes) != 0) {
    block = nullptr;
  }
  if (block == nullptr) throw std::bad_alloc();
  return Block(block);
}

void* BufferPool::take(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  void* block = nullptr;
  if (bytes >= least_paged_block) {
    block = pages_.take(bytes);
  } else if (std::vector<Block>& blocks = idle_[bytes]; blocks.empty()) {
    block = from_heap(bytes).release();
  } else {
    block = blocks.back().release();
    blocks.pop_back();
    idle_bytes_ -= bytes;
  }
  in_use_ += bytes;
  high_water_ = std::max(high_water_, in_use_);
  most_ever_in_use_ = std::max(most_ever_in_use_, in_use_);
  // Pages that are idle in the wrong places must not add much to a party's peak.
  pages_.shrink_to(most_ever_in_use_ + most_ever_in_use_ / 8 - in_use_);
  return block;
}

void BufferPool::give_back(void* block, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= bytes;
  if (bytes >= least_paged_block) {
    pages_.put(block, bytes);
    pages_.shrink_to(most_idle_paged_bytes);
    return;
  }
  Block owned(block);
  if (idle_bytes_ + bytes > most_idle_small_bytes) return;
  try {
    idle_[bytes].push_back(std::move(owned));
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    return;  // The block is freed instead.
  }
}

}  // namespace mpc
