tercet_test(quick_start SOURCES quick_start_test.cc LINKS tercet::tercet Eigen3::Eigen)

tercet_test(three_processes SOURCES three_processes_test.cc LINKS test_process tercet_cluster)
target_compile_definitions(three_processes_test PRIVATE
  EXAMPLE_PARTY="$<TARGET_FILE:example_party>")
add_dependencies(three_processes_test example_party)

tercet_test(fashion_mnist SOURCES fashion_mnist_test.cc LINKS test_process)
target_compile_definitions(fashion_mnist_test PRIVATE FASHION_MNIST="$<TARGET_FILE:fashion_mnist>")
add_dependencies(fashion_mnist_test fashion_mnist)

tercet_test(federated_examples SOURCES federated_test.cc LINKS test_process tercet_cluster)
target_compile_definitions(federated_examples_test PRIVATE
  FEDERATED_RUN="${PROJECT_SOURCE_DIR}/examples/federated/run"
  TERCET_BIN="$<TARGET_FILE_DIR:tercet_cli>")
add_dependencies(federated_examples_test federated_averaging word_frequencies)
