# The party service, its client, and Session::local.
target_sources(tercet_runtime PRIVATE
  find_program.cc lifeline.cc local_cluster.cc local_party.cc local_session.cc message_stream.cc
  party_client.cc party_process.cc party_service.cc party_wire.cc)
target_link_libraries(tercet_runtime PRIVATE tercet_party_proto)
set_source_files_properties(find_program.cc TARGET_DIRECTORY tercet_runtime PROPERTIES
  COMPILE_DEFINITIONS TERCET_BUILT_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tercet")
