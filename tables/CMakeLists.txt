tercet_library(tables
  HEADERS column.h data_frame.h table.h
  USES client)
