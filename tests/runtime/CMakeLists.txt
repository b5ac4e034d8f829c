
tercet_test(local_service GRPC SOURCES local_service_test.cc LINKS tercet_layers tercet_party_proto)
tercet_test(runtime
  SOURCES planner_test.cc privacy_test.cc session_test.cc
  LINKS test_support)
