tercet_library(io
  SOURCES array_file.cc atomic_file.cc binary_file.cc block_float.cc cells.cc columns.cc
          decimal_marks.cc dictionary.cc elements.cc exact_sums.cc layout.cc names.cc npy.cc
          numbers.cc paddle_shares.cc records.cc safetensors.cc sealed_stream.cc sealing.cc
          share_file.cc summaries.cc table_reader.cc text_columns.cc text_file.cc
  HEADERS dictionary.h files.h
  USES core
  LINKS Iconv::Iconv nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::utf8proc
        tercet_checkpoint_proto tercet_dictionary_proto ZLIB::ZLIB)
