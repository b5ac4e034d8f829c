
tercet_test(local_service GRPC SOURCES local_service_test.cc LINKS tercet_layers tercet_party_proto)
