tercet_library(ops
  SOURCES builtin.cc cleartext.cc elementwise.cc expression.cc matmul.cc reduce.cc reduction.cc
          reshape.cc slice.cc sources.cc typing.cc
          clip.cc compare.cc division.cc exact.cc extrema.cc logic.cc rounding.cc signs.cc
          activations.cc exponential.cc powers.cc quotient.cc real_lowering.cc real_typing.cc
          normalize.cc softmax.cc softplus.cc
          convolution.cc cross_entropy.cc fused.cc lookup.cc pooling.cc sorting.cc windows.cc
  HEADERS compare.h math.h nn.h ops.h sorting.h sources.h
  USES graph)
