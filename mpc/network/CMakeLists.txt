tercet_library(network
  SOURCES memory_transport.cc
  USES core)
