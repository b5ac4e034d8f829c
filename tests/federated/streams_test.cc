#include <gtest/gtest.h>

#include "analytics/data_folder.h"
#include "federated/computations.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

FederatedComputation moments(const RevealOptions& to = {}, Rows rows = Rows::at_most) {
  const Tensor x = contributor_input(
      "x", {7}, {.bounds = {-1000, 1000}, .kind = Kind::integer, .rows = rows, .columns = {"x"}});
  return {"moments",
          Program("round").reveal(
              "moments",
              federated_sum(concat({sum(rows_present(x), {.keepdims = true}),
                                    sum(x, {.keepdims = true}), sum(x * x, {.keepdims = true})})),
              to),
          {.min_contributors = 1, .max_contributors = 100}};
}

std::string one_to(int last) {
  std::string text = "name;x\r\n";
  for (int i = 1; i <= last; ++i) text += "row;" + std::to_string(i) + "\r\n";
  return text;
}

// The bytes 1 to 20.
std::string idx_file() {
  std::string bytes{0, 0, 8, 1, 0, 0, 0, 20};
  for (char i = 1; i <= 20; ++i) bytes += i;
  return bytes;
}

StreamedData stream_of(Party owner, const std::string& path) {
  return {owner, {{"x", File{.path = path}}}};
}

TEST(Streams, FilesOfAnyLengthAreFoldedInBlocks) {
  const DataFolder folder;
  Session session = Session::simulate();
  const Results results =
      moments()(session, {.streams = {stream_of(0, folder.write("a.csv", one_to(100))),
                                      stream_of(2, folder.write("b.idx", idx_file())),
                                      stream_of(2, folder.write("c.csv", one_to(7)))}});
  EXPECT_EQ(results.at("moments"), Array(Integers{127, 5050 + 210 + 28, 338'350 + 2870 + 140}));
  EXPECT_EQ(results.at("contributors"), Array(15 + 3 + 1));
}

TEST(Streams, NeedAsManyBlocksAsTheComputationAsksForAndNoMore) {
  const FederatedComputation sums("sums", running_total(), {.min_contributors = 2});
  Session session = Session::simulate();
  const auto run = [&](const Integers& rows) {
    return sums(session, {.streams = {{0, holding(rows)}}});
  };
  EXPECT_THAT([&] { run({1, 2, 3, 4}); }, fails_with<PolicyError>("had 1 valid", "needs 2"));
  EXPECT_EQ(run({1, 2, 3, 4, 5}).at("total"), Array(15));
}

TEST(Streams, AnInputsScaleHoldsForFilesAndForValuesInMemory) {
  const DataFolder folder;
  const Tensor x = contributor_input("x", {2}, {.bounds = {0, 4}, .scale = 0.5});
  const FederatedComputation halves("halves", Program("round").reveal("sum", federated_sum(x)),
                                    {.min_contributors = 1});
  Session session = Session::simulate();
  const Results results =
      halves(session, {.streams = {stream_of(0, folder.write("a.csv", "x\n2\n8\n")),
                                   {1, {{"x", Array(Integers{3, 7})}}}}});
  EXPECT_EQ(results.at("sum"), Array({2}, {2.5, 7.5}));
}

TEST(Streams, UnderJoinOnlyTheOwnerOpensItsFileAndARefusalReachesAll) {
  const DataFolder folder;
  const std::string good = folder.write("good.csv", one_to(10));
  const std::string bad = folder.write("bad.csv", one_to(1001));
  const FederatedComputation computation = moments({.to = {2}});
  simulate_parties([&](Session& session) {
    const auto run = [&](const std::string& path) {
      return computation(session,
                         {.streams = {stream_of(1, session.owns(1) ? path : "missing.csv")}});
    };
    EXPECT_THAT([&] { run(bad); },
                fails_with<InputError>(session.owns(1) ? "row 1001" : "party 1 was refused"));
    const Results results = run(good);
    ASSERT_EQ(results.has("moments"), session.owns(2));
    if (session.owns(2)) {
      EXPECT_EQ(results.at("moments"), Array(Integers{10, 55, 385}));
    }
  });
}

TEST(Streams, WhatCouldGiveAWrongTotalIsRefused) {
  const DataFolder folder;
  Session session = Session::simulate();
  const auto streaming = [&](const FederatedComputation& computation, const std::string& text) {
    return [&, computation, path = folder.write("x.csv", text)] {
      computation(session, {.streams = {stream_of(0, path)}});
    };
  };
  EXPECT_THAT(streaming(moments(), one_to(701)),
              fails_with<LimitError>("101 blocks", ".max_contributors"));
  EXPECT_THAT(streaming(moments({}, Rows::exactly), one_to(8)),
              fails_with<ShapeError>("last block", "Rows::at_most"));
  EXPECT_THAT(streaming(moments(), one_to(3) + "Total;6\r\n"), fails_with<InputError>("total"));
  const FederatedComputation noisy("noisy", running_total(),
                                   {.min_contributors = 1, .privacy = Privacy{1, 1e-6}});
  EXPECT_THAT(streaming(noisy, one_to(3)), fails_with<InputError>(".privacy"));

  const Tensor product =
      small_values() * contributor_input("other", {4}, {.bounds = {0, 1}, .rows = Rows::at_most});
  const FederatedComputation paired(
      "paired", Program("round").reveal("sum", federated_sum(product)), {.min_contributors = 1});
  const StreamedData uneven{0, {{"values", Array(Integers(6))}, {"other", Array(Integers(5))}}};
  EXPECT_THAT([&] { paired(session, {.streams = {uneven}}); },
              fails_with<ShapeError>("'values'", "'other'", "number of rows"));
}

}  // namespace
}  // namespace mpc::testing
