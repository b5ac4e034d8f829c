tercet_test(graph SOURCES graph_test.cc LINKS tercet_ops)
tercet_test(graph_limits SOURCES limits_test.cc LINKS tercet_layers tercet_graph_proto)
