tercet_library(federated
  HEADERS contributor.h eligibility.h federated.h
  USES layers
  LINKS tercet_eligibility_proto)
