tercet_test(tables
  SOURCES categories_test.cc description_test.cc real_tables_test.cc
  LINKS tercet_analytics Eigen3::Eigen fmt::fmt)
