tercet_library(analytics
  HEADERS analytics.h
  USES onnx tables
  LINKS nlohmann_json::nlohmann_json)
