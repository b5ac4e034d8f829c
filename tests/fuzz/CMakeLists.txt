set(targets paddle_shares program share_file table)
# Each fuzzer defines the same entry point.
set(CMAKE_UNITY_BUILD OFF)

if(NOT TERCET_SANITIZE MATCHES fuzzer)
  # Other builds only compile them, which keeps them up to date and tells clang-tidy their flags.
  list(TRANSFORM targets APPEND _fuzzer.cc)
  add_library(fuzz_sources OBJECT ${targets} program_mutator.cc)
  target_compile_options(fuzz_sources PRIVATE -O0)
  target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_sources PRIVATE tercet_runtime tercet_graph_proto OpenSSL::Crypto)
  return()
endif()

# The sources that the targets reach. Whole libraries would bring in the network, the passes and the
# sessions, and double the build. The linker drops the functions of these files that need those.
file(GLOB reached CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/mpc/core/*.cc
     ${PROJECT_SOURCE_DIR}/mpc/graph/*.cc ${PROJECT_SOURCE_DIR}/mpc/ops/*.cc
     ${PROJECT_SOURCE_DIR}/mpc/protocols/*.cc ${PROJECT_SOURCE_DIR}/mpc/runtime/planner/*.cc)
foreach(name io/atomic_file io/binary_file io/block_float io/cells io/columns io/decimal_marks
             io/exact_sums io/layout io/names io/numbers io/paddle_shares io/records io/share_file
             io/summaries io/table_reader io/text_columns io/text_file runtime/handshake
             runtime/inputs runtime/inspect/explain_graph runtime/inspect/printing
             runtime/inspect/schedule)
  list(APPEND reached ${PROJECT_SOURCE_DIR}/mpc/${name}.cc)
endforeach()
foreach(source IN LISTS reached)
  if(source MATCHES "/mpc/([a-z]+)/([a-z]+/)?[a-z_0-9]+\\.cc$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endif()
endforeach()
set_source_files_properties(${PROJECT_SOURCE_DIR}/mpc/core/ring_matmul.cc PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)
add_library(fuzzed STATIC ${reached})
set_target_properties(fuzzed PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(fuzzed PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fuzzed PRIVATE -ffunction-sections -fdata-sections)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)
target_link_libraries(fuzzed PUBLIC Eigen3::Eigen fmt::fmt hwy::hwy Iconv::Iconv OpenSSL::Crypto
                      PkgConfig::utf8proc tercet_checkpoint_proto tercet_graph_proto Threads::Threads
                      ZLIB::ZLIB)

add_custom_target(fuzzers)
foreach(name IN LISTS targets)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE fuzzed)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
target_sources(program_fuzzer PRIVATE program_mutator.cc)
# Only the code under test should guide the search.
set_source_files_properties(program_mutator.cc PROPERTIES COMPILE_OPTIONS
                            -fno-sanitize=fuzzer-no-link)
