tercet_library(federated
  SOURCES accounting.cc aggregate.cc assignment.cc computation.cc contribution.cc contributor.cc
          eligibility.cc forms.cc history.cc markers.cc noise.cc padding.cc round.cc row_places.cc
          row_source.cc split.cc stages.cc uplink.cc worker.cc
  HEADERS contributor.h eligibility.h federated.h
  USES layers daemon_proto
  LINKS tercet_eligibility_proto)
