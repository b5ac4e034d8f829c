tercet_test(ops SOURCES conformance_test.cc functions_test.cc LINKS test_support)
