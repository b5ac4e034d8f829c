find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(thread_tests)
add_custom_target(quick_asan_tests)

# What `scripts/test quick-asan` runs: the tests of code that manages memory by hand (buffers,
# kernels and coroutines), that reads others' bytes, or that shares objects between threads and
# calls. They link the libraries that the fuzzers need anyway. The rest take most of the time under
# AddressSanitizer, and spend it in the same kernels.
set(quick_asan core kernel workers io network network_grpc config protocols graph_limits session
               files local_service table federated daemon)
set(quick_asan_filter_daemon "Connect.*:Uploads.*:Jobs.*")
set(quick_asan_filter_protocols "*-FrozenView.*")

# In seconds, for a test that hangs. With TERCET_FULL, seeded generators make all of their cases.
set(time_limit 900)
if(NOT "$ENV{TERCET_FULL}" STREQUAL "")
  set(time_limit 10800)
endif()

# The longest tests start first, so that none is left to run alone at the end.
set(cost_fashion_mnist 100)
set(cost_federated_examples 30)
set(cost_daemon 10)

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
  target_compile_options(${name}_test PRIVATE $<IF:$<BOOL:${TERCET_FUZZ}>,-O0,-Og>)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(${name}_test SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  set(label ${name})
  set(filter *)
  if(TERCET_FUZZ AND name IN_LIST quick_asan)
    set(label quick)
    add_dependencies(quick_asan_tests ${name}_test)
    if(DEFINED quick_asan_filter_${name})
      set(filter ${quick_asan_filter_${name}})
    endif()
  elseif(arg_THREADS)
    set(label threads)
    add_dependencies(thread_tests ${name}_test)
  endif()
  if(DEFINED cost_${name})
    set(cost COST ${cost_${name}})
  endif()
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       TEST_FILTER ${filter}
                       PROPERTIES LABELS ${label} TIMEOUT ${time_limit} ${cost})
endfunction()

foreach(folder support core io network cluster protocols graph ops passes session layers
               tables analytics federated bench cli daemon examples fuzz)
  add_subdirectory(${folder})
endforeach()
# scripts/check-install builds this one as a project of its own. Here it gets its flags for clang-tidy.
add_library(installed_source OBJECT EXCLUDE_FROM_ALL install/diabetes.cc)
target_include_directories(installed_source PRIVATE install)
target_link_libraries(installed_source PRIVATE tercet::tercet Eigen3::Eigen)

if(TERCET_BUILD_PYTHON)
  add_subdirectory(python)
endif()
