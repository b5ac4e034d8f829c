#include "mpc/core/kernels/vectorized.h"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mpc/core/kernels/vectorized.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace mpc::HWY_NAMESPACE {
namespace {

// Better targets have lower numbers.
Vectors target_vectors() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Vectors::avx512;
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return Vectors::avx2;
#else
  return Vectors::baseline;
#endif
}

}  // namespace
}  // namespace mpc::HWY_NAMESPACE

#if HWY_ONCE
namespace mpc {

HWY_EXPORT(target_vectors);

Vectors widest_vectors() { return HWY_DYNAMIC_DISPATCH(target_vectors)(); }

}  // namespace mpc
#endif
