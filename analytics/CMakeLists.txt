tercet_library(analytics
  USES onnx tables
  LINKS nlohmann_json::nlohmann_json)
