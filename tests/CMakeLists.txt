find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(thread_tests)

# Most tests link the parts of the library, and so look for the program beside themselves.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
file(CREATE_LINK ../../bin/tercet ${PROJECT_BINARY_DIR}/tests/bin/tercet SYMBOLIC)

# tercet_test(NAME [THREADS] SOURCES ... LINKS ...) makes the program NAME_test. THREADS marks one for
# ThreadSanitizer too. It must stay in memory: the sanitizer cannot see inside the system's gRPC.
function(tercet_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "THREADS" "" "SOURCES;LINKS")
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  # Optimising test bodies costs far more build time than it saves.
  target_compile_options(${name}_test PRIVATE -Og)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(${name}_test SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  set(label ${name})
  if(arg_THREADS)
    set(label threads)
    add_dependencies(thread_tests ${name}_test)
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${label} TIMEOUT 900)
endfunction()

foreach(folder support core io network protocols graph ops passes runtime layers tables
               analytics federated bench cli daemon examples fuzz)
  add_subdirectory(${folder})
endforeach()
# scripts/check-install builds this one as a project of its own. Here it gets its flags for clang-tidy.
add_library(installed_source OBJECT EXCLUDE_FROM_ALL install/diabetes.cc)
target_include_directories(installed_source PRIVATE install)
target_link_libraries(installed_source PRIVATE tercet::tercet Eigen3::Eigen)

if(TERCET_BUILD_PYTHON)
  add_subdirectory(python)
endif()
