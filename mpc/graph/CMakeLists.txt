tercet_library(graph
  HEADERS attributes.h explanation.h program.h tensor.h
  USES core
  LINKS tercet_graph_proto)
