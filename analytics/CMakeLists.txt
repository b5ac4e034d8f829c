tercet_library(analytics
  SOURCES classes.cc destinations.cc holdout.cc layout.cc learner.cc ledger.cc linear_regression.cc
          logistic_regression.cc model.cc perceptron.cc pooling.cc prediction.cc scaling.cc
          training.cc whitening.cc
  USES layers)
