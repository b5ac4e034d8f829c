tercet_library(runtime
  SOURCES batches.cc checkpoint.cc coins.cc engine.cc executor.cc handshake.cc inputs.cc join.cc
          outsider.cc session.cc session_files.cc session_impl.cc simulation.cc state_table.cc summary.cc
  HEADERS batches.h job.h profile.h session.h
  USES io network passes
  LINKS Threads::Threads)
add_subdirectory(inspect)
add_subdirectory(planner)
add_subdirectory(service)
