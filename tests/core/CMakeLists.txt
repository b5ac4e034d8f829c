tercet_test(kernel SOURCES ring_matmul_test.cc LINKS tercet_core hwy::hwy)
