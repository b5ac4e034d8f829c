tercet_library(commands
  SOURCES bench.cc contribute.cc daemon_report.cc describe.cc init.cc json.cc loss_plot.cc predict.cc
          progress_bar.cc remote.cc report.cc setup_report.cc terminal.cc text.cc train.cc
  USES bench daemon
  LINKS nlohmann_json::nlohmann_json)

add_executable(tercet_cli
  completion.cc daemon_commands.cc data_commands.cc federated_commands.cc format_flags.cc main.cc
  setup.cc)
set_target_properties(tercet_cli PROPERTIES OUTPUT_NAME tercet)
target_compile_definitions(tercet_cli PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
target_link_libraries(tercet_cli PRIVATE tercet_commands CLI11::CLI11 fmt::fmt
                      nlohmann_json::nlohmann_json)
