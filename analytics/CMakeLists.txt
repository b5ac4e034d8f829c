tercet_library(analytics
  SOURCES categories.cc classes.cc description.cc description_plan.cc destinations.cc figures.cc
          flat_columns.cc holdout.cc layout.cc learner.cc ledger.cc linear_regression.cc
          logistic_regression.cc matching.cc memory.cc model.cc onnx_prediction.cc open_model.cc
          outcome_json.cc perceptron.cc pooling.cc prediction.cc prediction_plan.cc
          prediction_table.cc proposal.cc recipe.cc recipe_json.cc rounding.cc scaling.cc scoring.cc
          standard_errors.cc training.cc training_data.cc training_plan.cc usable_rows.cc
          whitening.cc
  USES onnx
  LINKS nlohmann_json::nlohmann_json)
