tercet_test(layers THREADS SOURCES layers_test.cc LINKS tercet::tercet)

tercet_test(modules SOURCES modules_test.cc pytorch_test.cc LINKS tercet::tercet)
target_compile_definitions(modules_test PRIVATE
  TERCET_PYTORCH="${CMAKE_CURRENT_SOURCE_DIR}/pytorch.txt")
