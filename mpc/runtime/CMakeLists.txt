tercet_library(runtime
  SOURCES batch_rows.cc batches.cc checkpoint.cc coins.cc draw_table.cc engine.cc executor.cc
          handshake.cc inputs.cc join.cc lasting_keys.cc memory_room.cc outsider.cc session.cc
          session_files.cc session_impl.cc simulation.cc state_table.cc summary.cc
  HEADERS batches.h job.h profile.h session.h
  USES io network passes
  LINKS Threads::Threads)
add_subdirectory(inspect)
add_subdirectory(planner)
add_subdirectory(service)
