tercet_library(ops
  SOURCES builtin.cc cleartext.cc elementwise.cc expression.cc matmul.cc reduce.cc reduction.cc
          reshape.cc slice.cc sources.cc typing.cc
  HEADERS ops.h sources.h
  USES graph)
