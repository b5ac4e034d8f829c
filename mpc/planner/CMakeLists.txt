tercet_library(planner USES passes)
