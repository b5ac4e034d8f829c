tercet_library(runtime
  SOURCES arithmetic.cc engine.cc executor.cc handshake.cc inputs.cc join.cc local_steps.cc
          plan_cache.cc planner.cc protocol_steps.cc session.cc session_impl.cc simulation.cc
          state_table.cc summary.cc wires.cc
  HEADERS session.h
  USES io network passes
  LINKS Threads::Threads)
