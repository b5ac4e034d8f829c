tercet_library(ops
  HEADERS compare.h draws.h math.h nn.h ops.h relational.h sorting.h sources.h statistics.h
  USES graph protocols)
