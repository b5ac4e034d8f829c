cmake_minimum_required(VERSION 3.22)
project(tercet VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Secure three-party computation runtime")

option(TERCET_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(TERCET_WERROR "Treat warnings as errors" OFF)
set(TERCET_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)

# Each folder may use only the folders before it.
add_subdirectory(proto)
add_subdirectory(mpc/core)
add_subdirectory(mpc/io)
add_subdirectory(mpc/network)
add_subdirectory(mpc/protocols)
add_subdirectory(mpc/graph)
add_subdirectory(mpc/ops)
add_subdirectory(mpc/passes)
add_subdirectory(mpc/runtime)
add_subdirectory(layers)
add_subdirectory(analytics)
add_subdirectory(federated)
add_subdirectory(daemon)
add_subdirectory(bench)
add_subdirectory(cli)

# What users link. They see include/ alone, so no header of ours shadows one of theirs.
add_library(tercet INTERFACE)
add_library(tercet::tercet ALIAS tercet)
target_include_directories(tercet INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_compile_features(tercet INTERFACE cxx_std_20)
target_link_libraries(tercet INTERFACE $<LINK_ONLY:tercet_federated>)

if(TERCET_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
