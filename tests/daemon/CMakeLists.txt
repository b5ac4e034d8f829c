add_library(disk_faults MODULE faults.cc)
target_link_libraries(disk_faults PRIVATE ${CMAKE_DL_LIBS})

file(GLOB tests CONFIGURE_DEPENDS *_test.cc)
tercet_test(daemon
  SOURCES daemons.cc ${tests}
  LINKS test_process tercet_bench nlohmann_json::nlohmann_json)
target_compile_definitions(daemon_test PRIVATE
  TERCET_DEPLOY_DOC="${PROJECT_SOURCE_DIR}/docs/deploy.md"
  TERCET_FIRST_STORE="${CMAKE_CURRENT_SOURCE_DIR}/store_v1"
  TERCET_FAULTS="$<TARGET_FILE:disk_faults>")
add_dependencies(daemon_test disk_faults)
