tercet_library(core
  SOURCES array.cc axes.cc buffer.cc digest.cc encoding.cc party.cc random_stream.cc
          ring_matmul.cc shape.cc type.cc
  HEADERS array.h cost.h error.h party.h shape.h type.h
  LINKS Eigen3::Eigen hwy::hwy OpenSSL::Crypto Threads::Threads)
