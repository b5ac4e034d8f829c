tercet_test(ops
  SOURCES compare_test.cc conformance_test.cc fallback_test.cc functions_test.cc math_test.cc moments_test.cc
          relational_test.cc shuffle_test.cc sorting_test.cc statistics_test.cc
  LINKS test_support)

# docs/ops.md is generated, and a test fails while the committed file is out of date.
add_executable(op_reference op_reference.cc)
set_target_properties(op_reference PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_include_directories(op_reference SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(op_reference PRIVATE tercet_layers fmt::fmt)
add_custom_target(update_docs op_reference --write ${PROJECT_SOURCE_DIR}/docs/ops.md)
add_test(NAME OpReference.IsUpToDate COMMAND op_reference --check ${PROJECT_SOURCE_DIR}/docs/ops.md)
set_tests_properties(OpReference.IsUpToDate PROPERTIES TIMEOUT 300)
