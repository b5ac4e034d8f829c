tercet_library(analytics
  HEADERS analytics.h
  USES onnx recipe_proto tables
  LINKS nlohmann_json::nlohmann_json)
