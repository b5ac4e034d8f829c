tercet_library(analytics
  USES onnx
  LINKS nlohmann_json::nlohmann_json)
