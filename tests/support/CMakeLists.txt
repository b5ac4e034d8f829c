add_library(test_support STATIC streams.cc three_parties.cc wiretap.cc)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC tercet_layers GTest::gmock)
