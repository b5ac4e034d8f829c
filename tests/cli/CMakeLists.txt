tercet_test(display SOURCES display_test.cc LINKS tercet_commands)

# Starts programs as a user would, for these tests and the examples'.
add_library(test_process STATIC process.cc)
target_include_directories(test_process PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_process PUBLIC
  TERCET_BINARY="$<TARGET_FILE:tercet_cli>"
  TERCET_DIABETES="${PROJECT_SOURCE_DIR}/examples/diabetes")
target_link_libraries(test_process PUBLIC GTest::gtest)
add_dependencies(test_process tercet_cli)

tercet_test(cli
  SOURCES commands_test.cc processes_test.cc setup_commands_test.cc tables_test.cc
  LINKS test_process nlohmann_json::nlohmann_json fmt::fmt)
