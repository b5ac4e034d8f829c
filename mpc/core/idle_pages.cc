#include "mpc/core/idle_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <new>

namespace mpc {

void* IdlePages::take(std::size_t bytes) {
  if (const auto range = smallest_of_at_least(bytes); range != ranges_.end())
    return cut(range, bytes);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(block, bytes, MADV_HUGEPAGE);  // Saves most page faults, and most address translations.
#endif
  return block;
}

void IdlePages::put(void* block, std::size_t bytes) noexcept {
  Ranges::iterator range;
  try {
    range = ranges_.emplace(static_cast<std::byte*>(block), bytes).first;
  } catch (const std::bad_alloc&) {
    munmap(block, bytes);
    return;
  }
  bytes_ += bytes;
  const auto join_next = [this](Ranges::iterator first) {
    const auto second = std::next(first);
    if (second == ranges_.end() || first->first + first->second != second->first) return;
    first->second += second->second;
    ranges_.erase(second);
  };
  join_next(range);
  if (range != ranges_.begin()) join_next(std::prev(range));
}

void IdlePages::shrink_to(std::size_t bytes) noexcept {
  constexpr std::size_t grain = std::size_t{1} << 16;
  while (bytes_ > bytes) {
    const auto range = smallest_of_at_least(0);
    const std::size_t freed = std::min(range->second, (bytes_ - bytes + grain - 1) / grain * grain);
    munmap(cut(range, freed), freed);
  }
}

IdlePages::Ranges::iterator IdlePages::smallest_of_at_least(std::size_t bytes) {
  auto best = ranges_.end();
  for (auto range = ranges_.begin(); range != ranges_.end(); ++range) {
    if (range->second >= bytes && (best == ranges_.end() || range->second < best->second))
      best = range;
  }
  return best;
}

std::byte* IdlePages::cut(Ranges::iterator range, std::size_t bytes) {
  range->second -= bytes;
  bytes_ -= bytes;
  std::byte* block = range->first + range->second;
  if (range->second == 0) ranges_.erase(range);
  return block;
}

}  // namespace mpc
