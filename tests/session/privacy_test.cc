#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "mpc/session/simulation.h"
#include "support/streams.h"
#include "support/wiretap.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

// Two training steps on enough rows for several chunks.
void train(Session& session, double value) {
  const std::int64_t rows = 8200;
  const Tensor x = input("x", {rows, 2}, {.owner = 0, .bounds = {-5, 5}, .fraction_bits = 16});
  const Tensor y = input("y", {rows, 1}, {.owner = 1, .fraction_bits = 16});
  const layers::Linear model(2, 1);
  const Tensor loss = mean(layers::square_error_cost(model(x), y));
  Program step("step");
  step.update(layers::Sgd(model.parameters(), {.rate = 0.01}).minimize(loss))
      .reveal("loss", loss, {.to = {1}});
  session.feed(x, Array({rows, 2}, std::vector<double>(2 * rows, value)));
  session.feed(y, std::vector<double>(rows, -value));
  for (int i = 0; i < 2; ++i) session.run(step);
}

TEST(Privacy, MessageSizesDoNotDependOnTheData) {
  const auto sizes = [](double value) {
    Wiretap wiretap;
    Session session = simulate_with(simulated_engines({}), [&] { return wiretap.network(); });
    train(session, value);
    return wiretap.frame_sizes();
  };
  const std::vector<std::size_t> on_zeros = sizes(0);
  EXPECT_GT(on_zeros.size(), 50);
  EXPECT_EQ(sizes(-4.75), on_zeros);
}

// A key and counter that were used twice would give the same 64 bits twice.
std::size_t repeated_words(const SimulateOptions& options) {
  std::array<std::vector<u64>, 3> drawn;
  for (int restart = 0; restart < 2; ++restart) {
    std::array<EngineOptions, 3> engines = simulated_engines(options);
    for (int party = 0; party < 3; ++party) {
      engines[party].open_stream = [&words = drawn[party]](const StreamKey& key) {
        return edited_stream(aes_stream(key), [&words](std::span<std::byte> bytes, int) {
          const std::size_t before = words.size();
          words.resize(before + bytes.size() / sizeof(u64));
          std::ranges::copy(bytes,
                            std::as_writable_bytes(std::span(words).subspan(before)).begin());
        });
      };
    }
    Session session = simulate_with(std::move(engines));
    train(session, 1);
  }
  std::size_t repeats = 0;
  for (std::vector<u64>& words : drawn) {
    std::ranges::sort(words);
    repeats += std::ranges::unique(words).size();
  }
  return repeats;
}

TEST(Privacy, NoKeyAndCounterIsUsedTwiceAcrossTasksRunsOrRestarts) {
  EXPECT_EQ(repeated_words({}), 0);
  // Restarting from one seed does repeat them, which shows that the test can see it.
  EXPECT_GT(repeated_words({.seed = 1}), 1000);
}

TEST(Privacy, APairKeyIsKnownToExactlyTwoParties) {
  std::array<std::set<StreamKey>, 3> keys;
  std::array<EngineOptions, 3> engines;
  for (int party = 0; party < 3; ++party) {
    engines[party].open_stream = [&known = keys[party]](const StreamKey& key) {
      known.insert(key);
      return aes_stream(key);
    };
  }
  simulate_with(std::move(engines)).share(1.0, {.fraction_bits = 16});
  std::map<StreamKey, int> holders;
  for (const std::set<StreamKey>& known : keys) {
    for (const StreamKey& key : known) ++holders[key];
  }
  std::multiset<int> counts;
  for (const auto& [key, count] : holders) counts.insert(count);
  EXPECT_EQ(counts, std::multiset({2, 2, 2, 3}));
}

}  // namespace
}  // namespace mpc::testing
