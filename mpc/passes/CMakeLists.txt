tercet_library(passes
  SOURCES autograd.cc
  HEADERS autograd.h
  USES ops)
