tercet_test(local_service SOURCES local_service_test.cc LINKS tercet_layers)
tercet_test(session THREADS
  SOURCES draws_test.cc large_tensors_test.cc planner_test.cc privacy_test.cc ranges_test.cc
          session_test.cc
  LINKS test_support)
tercet_test(inspect SOURCES cleartext_test.cc explain_test.cc LINKS tercet_bench)

add_executable(local_endless_session local_endless_session.cc)
set_target_properties(local_endless_session PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(local_endless_session PRIVATE tercet::tercet)

tercet_test(local SOURCES local_join_test.cc local_test.cc LINKS tercet_layers test_process)
target_compile_definitions(local_test PRIVATE
                           ENDLESS_SESSION="$<TARGET_FILE:local_endless_session>")
add_dependencies(local_test local_endless_session)

tercet_test(machine SOURCES fork_test.cc memory_test.cc LINKS tercet_session)
add_dependencies(machine_test tercet_cli)

tercet_test(files
  SOURCES checkpoint_faults_test.cc checkpoint_test.cc fed_files_test.cc sealed_checkpoint_test.cc
  LINKS tercet_layers)
add_dependencies(files_test tercet_cli)
set_source_files_properties(checkpoint_test.cc sealed_checkpoint_test.cc PROPERTIES
                            COMPILE_DEFINITIONS TERCET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

tercet_test(random_programs
  SOURCES enclosure.cc random_program.cc random_programs_test.cc
  LINKS test_support)

tercet_test(training SOURCES training_test.cc LINKS tercet_layers)
