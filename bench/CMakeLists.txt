tercet_library(bench
  SOURCES aggregate.cc measure.cc slow_link.cc training.cc trial_daemons.cc workloads.cc
  USES daemon)

if(TERCET_BUILD_TESTS)
  add_executable(tercet_limits limits.cc)
  target_link_libraries(tercet_limits PRIVATE tercet_network fmt::fmt)
endif()
