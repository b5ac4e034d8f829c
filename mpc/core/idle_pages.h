#pragma once

#include <cstddef>
#include <map>

namespace mpc {

/// Large blocks straight from the system, and the ranges of them that are not in use. A range is
/// cut to serve a smaller block and joins its neighbours again, so the same pages serve tensors of
/// any size. Sizes are multiples of 64 KiB.
class IdlePages {
 public:
  IdlePages() = default;
  IdlePages(const IdlePages&) = delete;
  IdlePages& operator=(const IdlePages&) = delete;
  ~IdlePages() { shrink_to(0); }

  /// From the smallest range that is large enough, or else new. Throws std::bad_alloc.
  void* take(std::size_t bytes);
  void put(void* block, std::size_t bytes) noexcept;

  std::size_t bytes() const { return bytes_; }
  /// Returns pages to the system, from the smallest ranges first.
  void shrink_to(std::size_t bytes) noexcept;

 private:
  using Ranges = std::map<std::byte*, std::size_t>;

  Ranges::iterator smallest_of_at_least(std::size_t bytes);
  /// Takes the end of a range.
  std::byte* cut(Ranges::iterator range, std::size_t bytes);

  Ranges ranges_;
  std::size_t bytes_ = 0;
};

}  // namespace mpc
