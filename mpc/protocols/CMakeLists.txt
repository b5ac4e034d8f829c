tercet_library(protocols
  SOURCES bit_planes.cc bit_products.cc bits.cc carry.cc channel.cc decompose.cc exp2.cc log2.cc
          mailbox.cc multiply.cc rectify.cc scale.cc scheduler.cc series.cc sharing.cc shuffle.cc
          sign.cc sketch.cc sort.cc tables.cc truncate.cc
  USES core network)
# Only for `#pragma omp simd`, which needs no library.
target_compile_options(tercet_protocols PRIVATE -fopenmp-simd)
