tercet_library(analytics
  SOURCES layout.cc ledger.cc linear_regression.cc pooling.cc whitening.cc
  USES layers)
