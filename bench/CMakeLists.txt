tercet_library(bench SOURCES measure.cc training.cc workloads.cc USES layers)
