tercet_library(bench
  SOURCES aggregate.cc measure.cc training.cc trial_daemons.cc workloads.cc
  USES daemon)
