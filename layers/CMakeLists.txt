tercet_library(layers
  SOURCES building.cc embedding.cc gru.cc images.cc initializers.cc linear.cc losses.cc metrics.cc
          module.cc normalization.cc optimizers.cc precision.cc stateless.cc
  HEADERS initializers.h layers.h losses.h metrics.h module.h modules.h optimizers.h
  USES client)
add_subdirectory(onnx)
