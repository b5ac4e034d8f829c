tercet_library(bench SOURCES measure.cc workloads.cc USES layers)
