tercet_test(graph SOURCES graph_test.cc LINKS tercet_ops)
