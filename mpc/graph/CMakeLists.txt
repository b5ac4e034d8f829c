tercet_library(graph
  SOURCES graph.cc hashing.cc intervals.cc node.cc op_def.cc program.cc serialize.cc source.cc
          survey.cc walk.cc
  HEADERS attributes.h explanation.h program.h tensor.h
  USES core
  LINKS tercet_graph_proto)
