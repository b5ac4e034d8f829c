#include "mpc/core/buffer.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace mpc {
namespace {

constexpr std::size_t most_idle_bytes = std::size_t{1} << 29;

thread_local const BufferPool::Scope* current_scope = nullptr;

}  // namespace

BufferPool::Scope::Scope(std::shared_ptr<BufferPool> pool)
    : pool_(std::move(pool)), outer_(std::exchange(current_scope, this)) {}

BufferPool::Scope::~Scope() { current_scope = outer_; }

std::shared_ptr<void> BufferPool::allocate(std::size_t bytes) {
  if (current_scope == nullptr || bytes < current_scope->pool_->smallest_) {
    return Block(::operator new(bytes));
  }
  const std::size_t rounded = block_size(bytes);
  const std::shared_ptr<BufferPool>& pool = current_scope->pool_;
  return {pool->take(rounded).release(),
          [pool, rounded](void* block) { pool->give_back(Block(block), rounded); }};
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

BufferPool::Block BufferPool::take(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::vector<Block>& blocks = idle_[bytes];
  Block block;
  if (blocks.empty()) {
    block = Block(::operator new(bytes));
  } else {
    block = std::move(blocks.back());
    blocks.pop_back();
    idle_bytes_ -= bytes;
  }
  in_use_ += bytes;
  high_water_ = std::max(high_water_, in_use_);
  return block;
}

void BufferPool::give_back(Block block, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  in_use_ -= bytes;
  if (idle_bytes_ + bytes > most_idle_bytes) return;
  try {
    idle_[bytes].push_back(std::move(block));
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    return;  // The block is freed instead.
  }
}

}  // namespace mpc
