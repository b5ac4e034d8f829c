tercet_library(network
  HEADERS link.h
  USES core
  LINKS absl::synchronization gRPC::grpc++ OpenSSL::Crypto OpenSSL::SSL tercet_peer_proto
        Threads::Threads)
