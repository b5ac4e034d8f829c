target_sources(tercet_runtime PRIVATE
  checked_parties.cc cleartext.cc explain.cc explain_graph.cc interpreter.cc printing.cc
  schedule.cc shadow.cc)
