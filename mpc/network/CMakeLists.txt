tercet_library(network
  USES core
  LINKS absl::synchronization gRPC::grpc++ OpenSSL::Crypto tercet_peer_proto Threads::Threads)
