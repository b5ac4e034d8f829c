#include <gtest/gtest.h>
#include <openssl/crypto.h>

#include <cstdlib>

#include "mpc/network/grpc/endpoint.h"

namespace mpc {
namespace {

// The handler stands in for a thread of gRPC's. It runs after any that OpenSSL has added.
void use_a_link_and_exit() {
  std::atexit([] { std::_Exit(OPENSSL_init_crypto(0, nullptr) == 1 ? 7 : 1); });
  {
    const Endpoint endpoint(Identity::generate("ann"), {});
  }
  std::exit(0);
}

TEST(Exit, OpenSslOutlastsGrpcsThreads) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(use_a_link_and_exit(), ::testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace mpc
