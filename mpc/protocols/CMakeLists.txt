tercet_library(protocols
  SOURCES channel.cc mailbox.cc multiply.cc scale.cc scheduler.cc sharing.cc truncate.cc
  USES core network)
