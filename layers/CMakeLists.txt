tercet_library(layers
  SOURCES losses.cc modules.cc optimizers.cc
  HEADERS layers.h optimizers.h tercet.h
  USES runtime)
