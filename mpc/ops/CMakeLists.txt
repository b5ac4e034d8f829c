tercet_library(ops
  SOURCES builtin.cc cleartext.cc elementwise.cc expression.cc matmul.cc reduce.cc reduction.cc
          reshape.cc slice.cc sources.cc typing.cc
          clip.cc compare.cc division.cc exact.cc extrema.cc logic.cc rounding.cc signs.cc
          activations.cc exponential.cc powers.cc quotient.cc real_lowering.cc real_typing.cc
          normalize.cc softmax.cc softplus.cc
          convolution.cc cross_entropy.cc fused.cc lookup.cc pooling.cc windows.cc
          cumsum.cc groups.cc join.cc merge.cc sorting.cc statistics.cc
          binary_scale.cc check_range.cc moments.cc sample.cc draws.cc
  HEADERS compare.h draws.h math.h nn.h ops.h relational.h sorting.h sources.h statistics.h
  USES graph protocols)
