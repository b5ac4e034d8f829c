tercet_library(passes
  SOURCES autograd.cc backward.cc common_subexpressions.cc constant_folding.cc fusions.cc
          op_compat.cc op_compat_sensible_pass.cc op_view.cc pipeline.cc placeholders.cc
          rewriter.cc updating.cc
  HEADERS autograd.h passes.h
  USES ops)
