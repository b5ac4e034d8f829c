set(names contribution npy onnx paddle_shares program request safetensors share_file table)
# Each fuzzer defines the same entry point.
set(CMAKE_UNITY_BUILD OFF)

# The mutator needs reflection, which ONNX's schema turns off.
file(READ ${TERCET_ONNX_SCHEMA} schema)
string(REPLACE "\npackage onnx;" "\npackage mpc.testing.schema;" schema "${schema}")
string(REPLACE "LITE_RUNTIME" "CODE_SIZE" schema "${schema}")
set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(WRITE ${out}/edited.txt "${schema}")
configure_file(${out}/edited.txt ${out}/fuzzed_onnx.proto COPYONLY)
add_custom_command(OUTPUT ${out}/fuzzed_onnx.pb.cc ${out}/fuzzed_onnx.pb.h
                   DEPENDS ${out}/fuzzed_onnx.proto VERBATIM
                   COMMAND protobuf::protoc -I${out} --cpp_out=${out} ${out}/fuzzed_onnx.proto)
set_source_files_properties(${out}/fuzzed_onnx.pb.cc PROPERTIES COMPILE_OPTIONS -w)

add_library(fuzzing STATIC message_mutator.cc onnx_examples.cc request_examples.cc
            ${out}/fuzzed_onnx.pb.cc ${out}/fuzzed_onnx.pb.h)
target_compile_options(fuzzing PUBLIC -O0)
target_include_directories(fuzzing PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(fuzzing SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/include ${out})
target_link_libraries(fuzzing PUBLIC tercet_daemon tercet_eligibility_proto GTest::gtest
                      nlohmann_json::nlohmann_json OpenSSL::Crypto ZLIB::ZLIB)

if(NOT TERCET_FUZZ)
  # Other builds only compile them, which keeps them up to date and tells clang-tidy their flags.
  list(TRANSFORM names APPEND _fuzzer.cc)
  add_library(fuzz_sources OBJECT ${names} program_mutator.cc)
  target_link_libraries(fuzz_sources PRIVATE fuzzing)
  return()
endif()

# Optimising more than doubles the time to compile, which pays only where the runs spend theirs.
foreach(part core protocols graph ops planner engine session)
  target_compile_options(tercet_${part} PRIVATE -O1)
endforeach()
# The sanitizers keep its loops from being vectorised.
target_compile_options(tercet_protocols PRIVATE -Wno-pass-failed)
# Only the code that decides what to do with an input guides the search. Counting the branches of
# the kernels and the protocols would also slow the tests that share this build.
foreach(part io graph ops passes planner engine session client layers onnx analytics federated
             daemon)
  target_compile_options(tercet_${part} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_custom_target(fuzzers)
foreach(name IN LISTS names)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE fuzzing)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
target_sources(program_fuzzer PRIVATE program_mutator.cc)
