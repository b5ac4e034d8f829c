tercet_test(io
  SOURCES array_files_test.cc block_float_test.cc dictionary_test.cc exact_sums_test.cc
          numbers_test.cc paddle_shares_test.cc reference_data_test.cc refusals_test.cc
          spellings_test.cc
  LINKS tercet_io nlohmann_json::nlohmann_json ZLIB::ZLIB)
