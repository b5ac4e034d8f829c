# A user's project, which scripts/check-install builds outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(diabetes CXX)

if(TERCET_URL)
  include(FetchContent)
  FetchContent_Declare(tercet GIT_REPOSITORY ${TERCET_URL} GIT_TAG ${TERCET_TAG})
  FetchContent_MakeAvailable(tercet)
else()
  find_package(tercet 0.1 REQUIRED)
endif()
find_package(Eigen3 CONFIG REQUIRED)

add_executable(diabetes diabetes.cc)
target_include_directories(diabetes PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(diabetes PRIVATE tercet::tercet Eigen3::Eigen)
