tercet_library(io
  SOURCES block_float.cc columns.cc decimal_marks.cc layout.cc names.cc numbers.cc records.cc
          table_reader.cc text_file.cc
  HEADERS files.h
  USES core
  LINKS Iconv::Iconv)
