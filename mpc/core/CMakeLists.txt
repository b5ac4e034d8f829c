tercet_library(core
  SOURCES array.cc axes.cc bit_packing.cc buffer.cc digest.cc encoding.cc party.cc random_stream.cc
          ratio.cc ring_matmul.cc shape.cc stacked_product.cc strided.cc text_key.cc type.cc
          idle_pages.cc interruption.cc vectorized.cc workers.cc
  HEADERS array.h cost.h error.h party.h shape.h type.h
  LINKS hwy::hwy OpenSSL::Crypto Threads::Threads)
# Highway has these files include themselves, once for each instruction set.
set_source_files_properties(ring_matmul.cc vectorized.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
