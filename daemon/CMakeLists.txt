tercet_library(daemon
  USES analytics federated
  LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto prometheus-cpp::core spdlog::spdlog
        SQLite::SQLite3)
target_compile_definitions(tercet_daemon PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
