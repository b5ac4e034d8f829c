#pragma once

#include <cstdint>

// Plain loops, compiled once for each width of vector and chosen at run time. Loops over integers
// give the same bits at every width. So do those over doubles, since the build allows the compiler
// neither to fuse nor to reorder their arithmetic.
namespace mpc {

enum class Vectors : std::uint8_t { baseline, avx2, avx512 };

/// Those of the target that Highway has chosen.
Vectors widest_vectors();

#if defined(__x86_64__) && defined(NDEBUG)

namespace detail {

template <class Loops>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] void with_avx2(Loops loops) {
  loops();
}

template <class Loops>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2"), gnu::flatten]] void with_avx512(
    Loops loops) {
  loops();
}

}  // namespace detail

/// Runs loops(), with all that it calls inlined. It should capture plain pointers and counts by
/// value, since the compiler must see that no store changes them.
template <class Loops>
void vectorized(Loops loops) {
  switch (widest_vectors()) {
    case Vectors::avx512:
      return detail::with_avx512(loops);
    case Vectors::avx2:
      return detail::with_avx2(loops);
    case Vectors::baseline:
      return loops();
  }
}

#else

// Arm's NEON is part of its baseline, and a debug build gains nothing from more copies.
template <class Loops>
void vectorized(Loops loops) {
  loops();
}

#endif

}  // namespace mpc
