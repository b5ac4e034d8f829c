tercet_library(passes
  HEADERS autograd.h passes.h
  USES ops)
