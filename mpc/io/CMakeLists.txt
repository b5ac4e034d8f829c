tercet_library(io
  HEADERS dictionary.h files.h
  USES core
  LINKS Iconv::Iconv nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::utf8proc
        tercet_checkpoint_proto tercet_dictionary_proto ZLIB::ZLIB)
