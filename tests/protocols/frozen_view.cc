#include "protocols/frozen_view.h"

#include <atomic>
#include <bitset>
#include <cmath>

#include "support/three_parties.h"

namespace mpc::testing {
namespace {

constexpr std::size_t runs = 1024;
constexpr int states = 8;

// One received bit, over all runs.
using Row = std::bitset<runs>;

// Every task gets the same stream.
class FrozenStream final : public RandomStream {
 public:
  explicit FrozenStream(std::uint64_t seed) : seed_(seed) {}
  void fill(std::span<std::byte> /*bytes*/) override { ADD_FAILURE() << "only tasks draw"; }
  std::unique_ptr<RandomStream> fork() override { return seeded_stream(seed_); }

 private:
  std::uint64_t seed_;
};

// The runs share their rounds, so each frame holds one equal piece from each.
std::vector<Row> received_bits(const Wiretap& wiretap, Party receiver) {
  std::vector<Row> rows;
  for (const Party sender : {receiver.next(), receiver.previous()}) {
    for (const Wiretap::Frame& frame : wiretap.frames(sender, receiver)) {
      const std::size_t piece = frame.size() / runs;
      for (std::size_t bit = 0; bit < 8 * piece; ++bit) {
        Row& row = rows.emplace_back();
        for (std::size_t run = 0; run < runs; ++run) {
          row[run] = (frame[run * piece + bit / 8] >> bit % 8 & std::byte{1}) != std::byte{0};
        }
      }
    }
  }
  EXPECT_LT(rows.size(), 900);
  return rows;
}

bool affinely_independent(const std::vector<Row>& rows) {
  std::vector<std::pair<std::size_t, Row>> basis{{0, Row().set()}};
  for (Row row : rows) {
    for (const auto& [pivot, known] : basis) {
      if (row[pivot]) row ^= known;
    }
    if (row.none()) return false;
    std::size_t pivot = 0;
    while (!row[pivot]) ++pivot;
    basis.emplace_back(pivot, row);
  }
  return true;
}

bool uncorrelated(const std::vector<Row>& rows) {
  const auto balanced = [](const Row& row) {
    return std::abs(2.0 * static_cast<double>(row.count()) - runs) < 6.5 * std::sqrt(runs);
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!balanced(rows[i])) return false;
    for (std::size_t j = 0; j < i; ++j) {
      if (!balanced(rows[i] ^ rows[j])) return false;
    }
  }
  return true;
}

}  // namespace

FrozenView::Outcome FrozenView::observe(Party receiver, int state, int removed_pad) const {
  const int unknown_key = receiver.previous().number();
  std::atomic<int> pads = 0;
  ThreeParties parties([&](int key) -> std::unique_ptr<RandomStream> {
    const std::uint64_t seed = 4 * state + key;
    if (key != unknown_key) return std::make_unique<FrozenStream>(seed);
    return edited_stream(seeded_stream(seed), [&](std::span<std::byte> drawn, int earlier) {
      if (earlier == removed_pad) std::ranges::fill(drawn, std::byte{0});
      if (earlier == pads) pads = earlier + 1;
    });
  });
  parties.schedule([&](Scheduler& scheduler) {
    for (std::size_t run = 0; run < runs; ++run) {
      scheduler.spawn(
          [&](Channel channel) { return protocol_(channel, *seeded_stream(1000 + state)); });
      // Party 0 deals in every run.
      scheduler.spawn(ThreeParties::nothing);
      scheduler.spawn(ThreeParties::nothing);
    }
  });
  const std::vector<Row> rows = received_bits(parties.wiretap(), receiver);
  return {affinely_independent(rows) && uncorrelated(rows), pads};
}

bool FrozenView::hides_everything() const {
  for (int state = 0; state < 2; ++state) {
    for (const Party receiver : all_parties) {
      if (!observe(receiver, state, -1).uniform) return false;
    }
  }
  return true;
}

FrozenView::Removals FrozenView::remove_each_pad() const {
  Removals removals;
  for (const Party receiver : all_parties) {
    const int pads = observe(receiver, 0, -1).pads;
    removals.pads += pads;
    for (int pad = 0; pad < pads; ++pad) {
      int state = 0;
      while (state < states && observe(receiver, state, pad).uniform) ++state;
      if (state < states) ++removals.caught;
    }
  }
  return removals;
}

}  // namespace mpc::testing
