tercet_library(daemon
  SOURCES attached_party.cc caller.cc consent.cc coordinator.cc daemon.cc datasets.cc decisions.cc
          desk.cc digests.cc exchange.cc job_party.cc office.cc reception.cc revealing.cc review.cc
          rings.cc runner.cc script_review.cc settings.cc telemetry.cc threads.cc uploads.cc
          workspace.cc rounds/collector.cc rounds/contributor_desk.cc rounds/populations.cc
          rounds/privacy_budget.cc rounds/round_review.cc rounds/round_runner.cc
          store/audit_log.cc store/catalog.cc store/database.cc store/job_table.cc
          store/privacy_ledger.cc store/roster.cc store/round_table.cc store/store.cc store/vault.cc
  USES analytics federated
  LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto prometheus-cpp::pull spdlog::spdlog
        SQLite::SQLite3)
target_compile_definitions(tercet_daemon PRIVATE TERCET_VERSION="${PROJECT_VERSION}")
