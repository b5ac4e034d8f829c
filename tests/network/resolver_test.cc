#include "mpc/network/resolver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <thread>

namespace mpc {
namespace {

using namespace std::chrono_literals;
using HostList = std::vector<std::string>;

TEST(Resolver, GivesGrpcEveryAddressInOneFamily) {
  const std::map<std::string, HostList> known{
      {"old", {"192.0.2.1", "192.0.2.2"}}, {"both", {"2001:db8::1", "192.0.2.1"}}, {"none", {}}};
  Resolver resolver([known](const std::string& name) { return known.at(name); }, 1h);
  EXPECT_EQ(resolver.target({"old", 7}), "ipv4:192.0.2.1:7,192.0.2.2:7");
  EXPECT_EQ(resolver.target({"both", 7}), "ipv6:[2001:db8::1]:7,[::ffff:192.0.2.1]:7");
  EXPECT_EQ(resolver.target({"none", 7}), "dns:///none:7");
  EXPECT_EQ(resolver.target({"192.0.2.9", 7}), "ipv4:192.0.2.9:7");
  EXPECT_EQ(resolver.target({"::1", 7}), "ipv6:[::1]:7");
  EXPECT_THAT(look_up_host("localhost"), testing::Contains("127.0.0.1"));
}

TEST(Resolver, FollowsAHostThatMovesAndOutlastsAFailedLookUp) {
  const auto answer = std::make_shared<HostList>();
  Resolver resolver([answer](const std::string&) { return *answer; }, 1h);
  const auto target_after = [&](const HostList& next) {
    *answer = next;
    return resolver.target({"lab", 7});
  };
  EXPECT_EQ(target_after(HostList{"192.0.2.1"}), "ipv4:192.0.2.1:7");
  EXPECT_EQ(target_after(HostList{"192.0.2.2"}), "ipv4:192.0.2.2:7");
  EXPECT_EQ(target_after(HostList()), "ipv4:192.0.2.2:7");
}

TEST(Resolver, ALateAnswerServesTheCallsAfterIt) {
  std::promise<void> release;
  Resolver resolver(
      [released = release.get_future().share()](const std::string&) {
        released.wait();
        return HostList{"192.0.2.1"};
      },
      0ms);
  EXPECT_EQ(resolver.target({"lab", 7}), "dns:///lab:7");
  release.set_value();
  while (resolver.target({"lab", 7}) == "dns:///lab:7") std::this_thread::yield();
  EXPECT_EQ(resolver.target({"lab", 8}), "ipv4:192.0.2.1:8");
}

}  // namespace
}  // namespace mpc
