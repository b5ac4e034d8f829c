tercet_library(protocols
  USES core network)
# Only for `#pragma omp simd`, which needs no library.
target_compile_options(tercet_protocols PRIVATE -fopenmp-simd)
