#include "mpc/core/buffer.h"

#include <bit>
#include <new>
#include <utility>

namespace mpc {
namespace {

constexpr std::size_t smallest_pooled = std::size_t{1} << 14;
constexpr std::size_t most_idle_bytes = std::size_t{1} << 29;

thread_local const BufferPool::Scope* current_scope = nullptr;

// Eight sizes to each doubling, so that near sizes share blocks and at most an eighth is wasted.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

}  // namespace

BufferPool::Scope::Scope(std::shared_ptr<BufferPool> pool)
    : pool_(std::move(pool)), outer_(std::exchange(current_scope, this)) {}

BufferPool::Scope::~Scope() { current_scope = outer_; }

std::shared_ptr<void> BufferPool::allocate(std::size_t bytes) {
  if (bytes < smallest_pooled || current_scope == nullptr) return Block(::operator new(bytes));
  const std::size_t rounded = size_class(bytes);
  const std::shared_ptr<BufferPool>& pool = current_scope->pool_;
  return {pool->take(rounded).release(),
          [pool, rounded](void* block) { pool->give_back(Block(block), rounded); }};
}

BufferPool::Block BufferPool::take(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::vector<Block>& blocks = idle_[bytes];
  if (blocks.empty()) return Block(::operator new(bytes));
  Block block = std::move(blocks.back());
  blocks.pop_back();
  idle_bytes_ -= bytes;
  return block;
}

void BufferPool::give_back(Block block, std::size_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  if (idle_bytes_ + bytes > most_idle_bytes) return;
  try {
    idle_[bytes].push_back(std::move(block));
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    return;  // The block is freed instead.
  }
}

}  // namespace mpc
