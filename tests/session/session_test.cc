#include <atomic>
#include <cmath>
#include <functional>
#include <map>

#include "analytics/data_folder.h"
#include "mpc/session/joined_party.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/simulation.h"
#include "support/errors.h"
#include "support/wiretap.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

TEST(Session, SharesAnInputOnceAndAgainWhenItIsFedAgain) {
  Session session = Session::simulate();
  const Tensor x = input("x", {1000, 1}, {.owner = 2, .fraction_bits = 16});
  const Program program = Program("p").reveal("total", sum(x));
  session.feed(x, std::vector<double>(1000, 1));
  const Results first = session.run(program);
  const Results second = session.run(program);
  EXPECT_EQ(first.cost().bytes - second.cost().bytes, 8000);
  EXPECT_EQ(second.at("total").item(), 1000);
  session.feed(x, std::vector<int>(1000, 2));
  EXPECT_EQ(session.run(program).at("total").item(), 2000);
  EXPECT_EQ(session.cost().bytes, 2 * first.cost().bytes + second.cost().bytes);
}

TEST(Session, APublicInputChangesBetweenRuns) {
  Session session = Session::simulate();
  const Tensor rate = public_input("rate", {}, {.bounds = {0, 1}});
  const Program program =
      Program("p").reveal("y", session.share(1e6, {.fraction_bits = 16}) * rate);
  for (const double value : {0.5, 1e-6}) {
    session.feed(rate, value);
    EXPECT_NEAR(session.run(program).at("y").item(), 1e6 * value, 0x1p-16);
  }
}

TEST(Session, UpdatesSeeTheOldStatesAndOutliveTheirProgram) {
  Session session = Session::simulate();
  const Tensor a = state("a", constant(0));
  const Tensor b = state("b", session.share(1));
  const Program fibonacci = Program("fibonacci").update(a, b).update(b, a + b).reveal("a", a);
  for (const double expected : {0, 1, 1, 2, 3, 5})
    EXPECT_EQ(session.run(fibonacci).at("a").item(), expected);
  EXPECT_EQ(session.reveal(state("a", constant(100))).item(), 8);
  EXPECT_THAT([&] { session.reveal(state("a", constant(0.5), {.fraction_bits = 16})); },
              fails_with<InputError>("state 'a'", "integer", "real"));
}

TEST(Session, SeesAChangeToAProgramThatHasRun) {
  Session session = Session::simulate();
  const Tensor x = session.share(2);
  Program program = Program("p").reveal("x", x);
  const Program copy = program;
  session.run(program);
  EXPECT_EQ(session.run(program.reveal("y", x * x)).at("y").item(), 4);
  EXPECT_FALSE(session.run(copy).has("y"));
}

TEST(Session, AFailedRunChangesNoStateAndTheNextOneWorks) {
  Session session = Session::simulate();
  const Tensor count = state("count", constant(0));
  const Tensor x = input("x", {}, {.owner = 1, .fraction_bits = 16});
  const Program program = Program("p").update(count, count + 1).reveal("x", x);
  EXPECT_THAT([&] { session.run(program); },
              fails_with<InputError>("input 'x'", "party 1", "not fed"));
  session.feed(x, 1.0);
  session.run(program);
  EXPECT_EQ(session.reveal(count).item(), 1);
}

TEST(Session, RefusesBadValuesByInputAndPosition) {
  Session session = Session::simulate();
  const Tensor x = input("x", {2, 2}, {.owner = 0, .bounds = {-5, 5}, .fraction_bits = 16});
  EXPECT_THAT([&] { session.feed(x, Array({2, 2}, {1, 2, 3, 9})); },
              fails_with<InputError>("'x'", "[1, 1]", "bounds [-5, 5]"));
  EXPECT_THAT([&] { session.feed(x, Array({2, 2}, {1, std::nan(""), 3, 4})); },
              fails_with<InputError>("[0, 1] is NaN"));
  EXPECT_THAT([&] { session.feed(x, std::vector<double>(4)); },
              fails_with<ShapeError>("[2, 2]", "[4]"));
  EXPECT_THAT([&] { session.feed(x, "no-such-file.csv"); },
              fails_with<InputError>("no-such-file.csv"));
  EXPECT_THAT([&] { session.feed(x + x, 1); }, fails_with<InputError>("not an input"));
  EXPECT_THAT([&] { session.share(1e15, {.fraction_bits = 16}); },
              fails_with<InputError>("16 fraction bits"));
}

TEST(Session, RefusesATensorOfAnotherSession) {
  Session first = Session::simulate();
  Session second = Session::simulate();
  const Tensor mine = first.share(1.0, {.fraction_bits = 16});
  const Tensor other = second.share(2.0, {.fraction_bits = 16});
  EXPECT_THAT([&] { first.reveal(mine + other); }, fails_with<InputError>("another session"));
}

TEST(Session, ASeedRepeatsEveryRounding) {
  const auto rounded = [](const SimulateOptions& options) {
    Session session = Session::simulate(options);
    return session.reveal(session.share(std::vector<double>(200, 1), {.fraction_bits = 16}) / 3);
  };
  EXPECT_EQ(rounded({.seed = 7}), rounded({.seed = 7}));
  EXPECT_NE(rounded({}), rounded({}));
}

TEST(Join, OwnersSupplyTheDataAndOnlyRecipientsLearn) {
  simulate_parties([](Session& session) {
    EXPECT_EQ(session.publish(2, session.owns(2) ? 442 : 0), 442);
    const Tensor x = session.owns(0)
                         ? session.share(std::vector{1, 2, 3}, {.owner = 0, .fraction_bits = 16})
                         : session.share({.owner = 0, .fraction_bits = 16});
    const Tensor y = session.share(session.owns(1) ? std::vector{0.5} : std::vector<double>(),
                                   {.owner = 1, .fraction_bits = 16});
    EXPECT_EQ(x.type().kind, Kind::integer);
    const Results results = session.run(Program("p").reveal("z", x * y, {.to = {0, 2}}));
    EXPECT_EQ(results.has("z"), session.party() != Party(1));
    EXPECT_EQ(session.reveal(x * y, {.to = {1}}),
              session.owns(1) ? Array({3}, {0.5, 1, 1.5}) : Array());
  });
}

TEST(Join, EveryPartyDrawsTheSameCoin) {
  std::array<Array, 3> drawn;
  simulate_parties([&](Session& session) {
    drawn[session.party()->number()] = session.reveal(uniform({1000}, {2, 4}), {.to = {0, 1, 2}});
  });
  EXPECT_EQ(drawn[0], drawn[1]);
  EXPECT_EQ(drawn[0], drawn[2]);
  const auto [low, high] = std::ranges::minmax(drawn[0].values());
  EXPECT_TRUE(2 <= low && low < 2.1 && 3.9 < high && high <= 4);
}

TEST(Join, OwnershipMistakesSurfaceInAUnitTest) {
  const auto at_all = [](auto body) { return [=] { simulate_parties(body); }; };
  EXPECT_THAT(
      at_all([](Session& s) { s.feed(input("x", {}, {.owner = 0, .fraction_bits = 16}), 1.0); }),
      fails_with<InputError>("input 'x' belongs to party 0"));
  EXPECT_THAT(at_all([](Session& s) { s.share(1.0, {.owner = 0, .fraction_bits = 16}); }),
              fails_with<InputError>("belongs to party 0"));
  EXPECT_THAT(at_all([](Session& s) { s.share(1.0, {.fraction_bits = 16}); }),
              fails_with<InputError>("whose data"));
  EXPECT_THAT(at_all([](Session& s) { s.reveal(constant(1)); }),
              fails_with<InputError>("who learns"));
}

// Runs `body`, which must fail at all three parties with `part` in the message, and then a good
// run.
void expect_disagreement(const std::string& part, const std::function<void(Session&)>& body) {
  simulate_parties([&](Session& session) {
    EXPECT_THAT([&] { body(session); }, fails_with<PeerError>("the parties differ", part));
    const Tensor fresh = state("fresh", constant(5), {.anonymous = true});
    EXPECT_EQ(session.reveal(fresh, {.to = {0, 1, 2}}).item(), 5);
  });
}

TEST(Join, PartiesThatDifferAllFailAndNameTheDifference) {
  const Tensor w = state("w", constant(1.0), {.fraction_bits = 16});
  expect_disagreement("reveals 'w' to parties [0]", [&](Session& s) {
    Program program = Program("p").update(w, w + 1);
    s.run(s.owns(0) ? program.reveal("w", w, {.to = {0}}) : program);
  });
  expect_disagreement("a constant, a bound, an option or an operand of program 'reveal'",
                      [&](Session& s) { s.reveal(scale(w, s.owns(2) ? 0.2 : 0.1), {.to = {0}}); });
  expect_disagreement("reads 'rate'", [&](Session& s) {
    const Tensor rate = public_input("rate", {}, {.bounds = {0, 1}});
    s.feed(rate, s.owns(1) ? 0.1 : 0.2);
    s.reveal(w * rate, {.to = {0}});
  });
  expect_disagreement("initialise linear/weight", [](Session& s) {
    s.reveal(s.owns(0) ? layers::Linear(1, 1).weight() : constant(1), {.to = {0}});
  });
  expect_disagreement("calls publish for party 1",
                      [](Session& s) { s.publish(s.owns(0) ? 0 : 1); });
}

TEST(Join, PartiesThatDifferTellEachOtherNoValue) {
  const DataFolder folder;
  const Tensor x = input("x", {2}, {.owner = 0, .fraction_bits = 16});
  const auto revealing = [](Session& s, const Tensor& value) { s.reveal(value, {.to = {0}}); };
  const std::vector<std::function<void(Session&, double)>> calls{
      [&](Session& s, double own) { revealing(s, x > own); },
      [&](Session& s, double own) { revealing(s, scale(x, own)); },
      [&](Session& s, double own) { revealing(s, clip(x, 0, own)); },
      [&](Session& s, double own) {
        revealing(s, input("y", {}, {.owner = 0, .bounds = {0, own}, .fraction_bits = 16}));
      },
      [&](Session& s, double own) { revealing(s, s.owns(1) ? abs(x) * own : x); },
      [&](Session& s, double own) {
        s.save(folder.path("model"), {}, {.metadata = {{"limit", std::to_string(own)}}});
      }};
  for (const auto& call : calls) {
    Wiretap tap;
    std::array<std::unique_ptr<Transport>, 3> ends = tap.network();
    on_three_threads([&](Party party) {
      Session session(std::make_unique<Session::Impl>(
          std::make_unique<JoinedParty>(std::move(ends[party.number()]))));
      EXPECT_THAT([&] { call(session, party == 1 ? 73519 : 2); },
                  ::testing::ThrowsMessage<PeerError>(
                      ::testing::AllOf(::testing::HasSubstr("the parties differ"),
                                       ::testing::Not(::testing::HasSubstr("735")))));
    });
    std::string sent;
    for (const Wiretap::Frame& frame : tap.frames(1, 0)) {
      sent.append(reinterpret_cast<const char*>(frame.data()), frame.size());
    }
    EXPECT_THAT(sent, ::testing::HasSubstr("nothing more"));
    for (const char* trace : {"73519", "7.35", "digest"}) {
      EXPECT_EQ(sent.find(trace), std::string::npos) << trace;
    }
  }
}

TEST(Join, OneCallsAnnouncementIsNeverTakenForAnothers) {
  const DataFolder folder;
  const std::map<std::string, std::function<void(Session&)>> calls{
      {"publish", [](Session& s) { s.publish(0, 1); }},
      {"share",
       [](Session& s) {
         s.share(std::vector(s.owns(0) ? 1 : 0, 2.5), {.owner = 0, .fraction_bits = 16});
       }},
      {"reveal_safetensors",
       [&](Session& s) { s.reveal_safetensors(folder.path("w"), {{"w", constant(1)}}, 0); }}};
  simulate_parties([&](Session& session) {
    for (const auto& owners : calls) {
      for (const auto& others : calls) {
        if (owners.first == others.first) continue;
        EXPECT_THAT([&] { (session.owns(0) ? owners : others).second(session); },
                    fails_with<PeerError>("calls " + owners.first, "calls " + others.first));
      }
    }
  });
}

TEST(Join, AProgramTooLargeToPlanLeavesTheSessionWorking) {
  simulate_parties([](Session& session) {
    const Tensor table = input("table", {1 << 20}, {.owner = 0, .fraction_bits = 16});
    const Tensor ids = input("ids", {1 << 20}, {.owner = 1, .kind = Kind::integer});
    const Program lookup = Program("p").reveal("rows", take(table, ids), {.to = {0}});
    EXPECT_THROW(session.run(lookup), LimitError);
    EXPECT_EQ(session.publish(1, 7), 7);
  });
}

TEST(Join, DataThatItsOwnerCannotShareIsRefusedAtAllThree) {
  simulate_parties([](Session& session) {
    const auto share = [&](double value) {
      return session.share(std::vector(session.owns(0) ? 1 : 0, value),
                           {.owner = 0, .bounds = {0, 1}, .fraction_bits = 16});
    };
    EXPECT_THAT([&] { share(9); }, fails_with<InputError>(session.owns(0) ? "outside its bounds"
                                                                          : "party 0 was refused"));
    EXPECT_EQ(session.reveal(share(0.5), {.to = {0, 1, 2}}).item(), 0.5);
  });
}

TEST(Join, AFailureAtOnePartyAloneEndsTheOthers) {
  std::array<EngineOptions, 3> engines;
  engines[2].open_stream = [](const StreamKey&) -> std::unique_ptr<RandomStream> {
    throw std::bad_alloc();
  };
  std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
  const Tensor x = state("x", constant(0.5), {.fraction_bits = 16});
  std::array<std::optional<Session>, 3> sessions;  // None leaves, so only an abort ends a wait.
  on_three_threads([&](Party party) {
    const int i = party.number();
    Session& session = sessions[i].emplace(std::make_unique<Session::Impl>(
        std::make_unique<JoinedParty>(std::move(ends[i]), std::move(engines[i]))));
    EXPECT_THAT([&] { session.reveal(x * x, {.to = {0, 1}}); },
                fails_with<Error>("party 2", "out of memory"));
  });
}

TEST(Join, APartyThatLeavesEndsTheOthersWithPeerError) {
  std::atomic<int> failures = 0;
  simulate_parties([&](Session& session) {
    if (session.owns(1)) return;
    EXPECT_THAT([&] { session.publish(0); }, fails_with<PeerError>("party 1"));
    ++failures;
  });
  EXPECT_EQ(failures, 2);
}

}  // namespace
}  // namespace mpc::testing
