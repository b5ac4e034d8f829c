tercet_test(federated THREADS
  SOURCES computation_test.cc eligibility_test.cc padding_test.cc privacy_test.cc streams_test.cc
          uploads_test.cc
  LINKS tercet_federated)
