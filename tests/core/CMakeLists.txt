tercet_test(kernel SOURCES ring_matmul_test.cc LINKS tercet_core hwy::hwy)

tercet_test(workers THREADS SOURCES workers_test.cc LINKS tercet_core)

tercet_test(core
  SOURCES array_test.cc strided_test.cc words_test.cc
  LINKS tercet_core Eigen3::Eigen hwy::hwy)
