# The party service, and the clients behind Session::local and Session::connect.
target_sources(tercet_runtime PRIVATE
  bundle.cc connect.cc daemon_client.cc find_program.cc job.cc job_results.cc
  lifeline.cc local_cluster.cc local_party.cc local_session.cc message_stream.cc
  party_client.cc party_process.cc party_service.cc party_wire.cc)
target_link_libraries(tercet_runtime PRIVATE tercet_daemon_proto ${CMAKE_DL_LIBS})
file(RELATIVE_PATH programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(find_program.cc TARGET_DIRECTORY tercet_runtime PROPERTIES
  COMPILE_DEFINITIONS TERCET_PROGRAMS_FROM_LIBRARIES="${programs}")
