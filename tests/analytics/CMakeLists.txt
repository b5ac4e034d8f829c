tercet_test(analytics
  SOURCES disclosure_log_test.cc jobs_test.cc layout_test.cc linear_regression_test.cc
          memory_test.cc models_test.cc recipe_test.cc scaled_columns_test.cc three_daemons.cc
  LINKS tercet_analytics Eigen3::Eigen fmt::fmt)
target_compile_definitions(analytics_test PRIVATE
  TERCET_FIRST_MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models_v1")
