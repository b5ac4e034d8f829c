tercet_library(client USES daemon_proto session)
