tercet_test(bench SOURCES measure_test.cc LINKS tercet_bench)
