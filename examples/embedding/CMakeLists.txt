add_library(example_training STATIC read_csv.cc training.cc)
target_link_libraries(example_training PUBLIC tercet::tercet Eigen3::Eigen)

add_executable(example_party party.cc)
target_link_libraries(example_party PRIVATE example_training)

find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
tercet_test(example_training THREADS SOURCES training_test.cc LINKS example_training)
target_compile_definitions(example_training_test PRIVATE
  DIABETES="${PROJECT_SOURCE_DIR}/examples/diabetes")
