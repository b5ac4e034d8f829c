tercet_library(core
  HEADERS array.h cost.h error.h party.h shape.h type.h
  LINKS hwy::hwy OpenSSL::Crypto Threads::Threads)
# Highway has these files include themselves, once for each instruction set.
set_source_files_properties(kernels/ring_matmul.cc kernels/vectorized.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
