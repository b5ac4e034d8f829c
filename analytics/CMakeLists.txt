file(GLOB sources CONFIGURE_DEPENDS *.cc)
tercet_library(analytics
  SOURCES ${sources}
  USES onnx
  LINKS nlohmann_json::nlohmann_json)
