tercet_test(layers THREADS SOURCES layers_test.cc LINKS tercet::tercet)

tercet_test(modules SOURCES modules_test.cc pytorch_test.cc LINKS tercet::tercet)
set_source_files_properties(pytorch_test.cc PROPERTIES
  COMPILE_DEFINITIONS TERCET_PYTORCH="${CMAKE_CURRENT_SOURCE_DIR}/pytorch.txt")
