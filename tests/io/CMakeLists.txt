tercet_test(io
  SOURCES array_files_test.cc block_float_test.cc numbers_test.cc paddle_shares_test.cc
          reference_data_test.cc refusals_test.cc spellings_test.cc
  LINKS tercet_io nlohmann_json::nlohmann_json ZLIB::ZLIB)
# On this file alone, since a path in the flags keeps checkouts from sharing a compiled object.
set_source_files_properties(reference_data_test.cc PROPERTIES
                            COMPILE_DEFINITIONS TERCET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
