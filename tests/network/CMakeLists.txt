tercet_test(network THREADS
  SOURCES config_test.cc identity_test.cc memory_transport_test.cc resolver_test.cc
          transport_contract.cc
  LINKS tercet_network OpenSSL::Crypto)

tercet_test(setup SOURCES setup_test.cc LINKS tercet_network)
target_compile_definitions(setup_test PRIVATE TERCET_SAMPLES="${PROJECT_SOURCE_DIR}/deploy/samples")

tercet_test(network_grpc
  SOURCES grpc_transport_test.cc rendezvous_test.cc transport_contract.cc
  LINKS tercet_bench gRPC::grpc++)
tercet_test(exit SOURCES exit_test.cc LINKS tercet_network OpenSSL::Crypto)
