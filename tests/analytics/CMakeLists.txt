tercet_test(analytics
  SOURCES layout_test.cc ledger_test.cc linear_regression_test.cc models_test.cc
  LINKS tercet_analytics Eigen3::Eigen fmt::fmt)
