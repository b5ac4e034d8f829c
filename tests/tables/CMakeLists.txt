tercet_test(table SOURCES table_test.cc LINKS tercet_analytics fmt::fmt)

# tests/python/test_table_programs.py gives it the programs that it also runs in Python and pandas.
add_executable(table_programs table_programs.cc)
target_link_libraries(table_programs PRIVATE tercet::tercet nlohmann_json::nlohmann_json)
set_target_properties(table_programs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(table_programs PRIVATE -Og)

tercet_test(tables
  SOURCES categories_test.cc description_test.cc real_tables_test.cc
  LINKS tercet_analytics Eigen3::Eigen fmt::fmt)
