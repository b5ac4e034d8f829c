find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# What ThreadSanitizer can run: it cannot see the synchronisation inside the system's gRPC.
add_custom_target(in_memory_tests)

# tercet_test(NAME [GRPC] SOURCES ... LINKS ...) makes the program NAME_test. GRPC marks one that
# opens sockets or starts party processes.
function(tercet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GRPC" "" "SOURCES;LINKS")
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising test bodies costs far more build time than it saves.
  target_compile_options(${name}_test PRIVATE -Og)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  if(arg_GRPC)
    set(label grpc)
  else()
    set(label in_memory)
    add_dependencies(in_memory_tests ${name}_test)
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${label} TIMEOUT 300)
endfunction()

foreach(folder support core io network protocols graph ops passes runtime layers analytics
               bench cli examples)
  add_subdirectory(${folder})
endforeach()
