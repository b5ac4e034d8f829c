tercet_test(config SOURCES config_test.cc LINKS tercet_cluster OpenSSL::Crypto)

tercet_test(setup SOURCES setup_test.cc LINKS tercet_cluster)
target_compile_definitions(setup_test PRIVATE TERCET_SAMPLES="${PROJECT_SOURCE_DIR}/deploy/samples")
