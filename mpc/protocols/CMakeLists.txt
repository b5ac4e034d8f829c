tercet_library(protocols
  SOURCES bit_planes.cc bit_products.cc bits.cc carry.cc channel.cc mailbox.cc multiply.cc scale.cc
          scheduler.cc sharing.cc sign.cc sketch.cc truncate.cc
  USES core network)
