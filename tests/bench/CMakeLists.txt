tercet_test(bench SOURCES measure_test.cc LINKS tercet_bench)
add_dependencies(bench_test tercet_cli)
