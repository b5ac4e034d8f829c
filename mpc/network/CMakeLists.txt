tercet_library(network
  SOURCES address.cc cluster.cc config.cc config_table.cc config_text.cc config_values.cc endpoint.cc
          grpc_settings.cc grpc_stream.cc grpc_transport.cc identity.cc join.cc memory_transport.cc
          new_files.cc rendezvous.cc resolver.cc switchboard.cc trial_cluster.cc
          admitted_clients.cc card.cc cluster_file.cc config_edit.cc keygen.cc listener.cc
          signature.cc
  USES core io
  LINKS absl::synchronization gRPC::grpc++ OpenSSL::Crypto tercet_peer_proto Threads::Threads
        tomlplusplus::tomlplusplus)
