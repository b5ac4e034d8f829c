tercet_library(io
  SOURCES array_file.cc atomic_file.cc binary_file.cc block_float.cc columns.cc decimal_marks.cc
          dictionary.cc elements.cc layout.cc names.cc npy.cc numbers.cc paddle_shares.cc
          records.cc safetensors.cc share_file.cc table_reader.cc text_file.cc
  HEADERS dictionary.h files.h
  USES core
  LINKS Iconv::Iconv nlohmann_json::nlohmann_json OpenSSL::Crypto tercet_checkpoint_proto
        tercet_dictionary_proto ZLIB::ZLIB)
