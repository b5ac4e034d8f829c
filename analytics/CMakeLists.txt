tercet_library(analytics
  SOURCES classes.cc destinations.cc holdout.cc layout.cc learner.cc ledger.cc linear_regression.cc
          logistic_regression.cc memory.cc model.cc outcome_json.cc perceptron.cc pooling.cc
          prediction.cc prediction_plan.cc proposal.cc recipe.cc recipe_json.cc rounding.cc
          scaling.cc training.cc training_plan.cc whitening.cc
  USES layers
  LINKS nlohmann_json::nlohmann_json)
