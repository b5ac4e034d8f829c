tercet_test(network THREADS
  SOURCES direct_setup_test.cc direct_stream_test.cc identity_test.cc memory_transport_test.cc
          resolver_test.cc transport_contract.cc
  LINKS tercet_network OpenSSL::Crypto OpenSSL::SSL)

tercet_test(network_grpc
  SOURCES peer_links_test.cc rendezvous_test.cc transport_contract.cc
  LINKS tercet_bench gRPC::grpc++)
tercet_test(exit SOURCES exit_test.cc LINKS tercet_network OpenSSL::Crypto)
