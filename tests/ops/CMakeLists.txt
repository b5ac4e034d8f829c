tercet_test(ops SOURCES compare_test.cc conformance_test.cc functions_test.cc LINKS test_support)
