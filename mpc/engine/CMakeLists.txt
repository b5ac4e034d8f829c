tercet_library(engine
  USES io planner
  LINKS Threads::Threads)
