tercet_library(layers
  SOURCES losses.cc modules.cc optimizers.cc
  HEADERS layers.h tercet.h
  USES runtime)
