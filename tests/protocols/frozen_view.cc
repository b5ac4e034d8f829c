#include "protocols/frozen_view.h"

#include <algorithm>
#include <atomic>
#include <bitset>
#include <cmath>

#include "support/three_parties.h"

namespace mpc::testing {
namespace {

constexpr std::size_t most_runs = 2048;
constexpr int states = 8;

// One bit of traffic, over all runs.
using Row = std::bitset<most_runs>;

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
void append_bits(const Wiretap::Frame& frame, std::size_t runs, std::vector<Row>& rows) {
  const std::size_t piece = frame.size() / runs;
  for (std::size_t bit = 0; bit < 8 * piece; ++bit) {
    Row& row = rows.emplace_back();
    for (std::size_t run = 0; run < runs; ++run) {
      row[run] = (frame[run * piece + bit / 8] >> bit % 8 & std::byte{1}) != std::byte{0};
    }
  }
}

// All that a party sends and receives, in the order in which it comes to know it.
struct Traffic {
  Traffic(const Wiretap& wiretap, Party self, std::size_t runs) {
    std::array<std::size_t, 3> frames_sent{};
    std::array<std::size_t, 3> frames_begun{};
    std::array<std::size_t, 3> unread{};
    for (const auto& [sent, peer, bytes] : wiretap.calls(self)) {
      const int i = peer.number();
      if (sent) append_bits(wiretap.frames(self, peer)[frames_sent[i]++], runs, rows);
      while (!sent && unread[i] < bytes) {
        const Wiretap::Frame& frame = wiretap.frames(peer, self)[frames_begun[i]++];
        append_bits(frame, runs, rows);
        unread[i] += frame.size();
      }
      if (!sent) unread[i] -= bytes;
      received.resize(rows.size(), !sent);
    }
  }

  std::vector<Row> rows;
  std::vector<bool> received;
};

// Whether no judged row is an affine function of the rows before it.
bool affinely_independent(const std::vector<Row>& rows, const std::vector<bool>& judged,
                          std::size_t runs) {
  std::vector<std::pair<std::size_t, Row>> basis{{0, Row().set() >> (most_runs - runs)}};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Row row = rows[i];
    for (const auto& [pivot, known] : basis) {
      if (row[pivot]) row ^= known;
    }
    if (row.none() && judged[i]) return false;
    if (row.none()) continue;
    std::size_t pivot = 0;
    while (!row[pivot]) ++pivot;
    basis.emplace_back(pivot, row);
  }
  EXPECT_LE(basis.size() + 64, runs) << "too few runs for this much traffic";
  return true;
}

bool uncorrelated(const std::vector<Row>& rows, const std::vector<bool>& judged, std::size_t runs) {
  const auto balanced = [runs](const Row& row) {
    return std::abs(2.0 * static_cast<double>(row.count()) - runs) < 6.5 * std::sqrt(runs);
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!judged[i]) continue;
    if (!balanced(rows[i])) return false;
    for (std::size_t j = 0; j < i; ++j) {
      if (!balanced(rows[i] ^ rows[j])) return false;
    }
  }
  return true;
}

void repeat(ThreeParties& parties, const FrozenView::Protocol& protocol, std::size_t runs,
            const std::function<std::uint64_t(std::size_t run)>& input_seed) {
  parties.schedule([&](Scheduler& scheduler) {
    for (std::size_t run = 0; run < runs; ++run) {
      scheduler.spawn(
          [&](Channel channel) { return protocol(channel, *seeded_stream(input_seed(run))); });
      // Party 0 deals in every run.
      scheduler.spawn(ThreeParties::nothing);
      scheduler.spawn(ThreeParties::nothing);
    }
  });
}

}  // namespace

FrozenView::FrozenView(Protocol protocol, std::size_t runs)
    : protocol_(std::move(protocol)), runs_(runs) {
  constexpr std::size_t trials = 64;
  ThreeParties parties;
  repeat(parties, protocol_, trials, [](std::size_t run) { return 1000 + run; });
  for (const Party receiver : all_parties) {
    const Traffic traffic(parties.wiretap(), receiver, trials);
    for (std::size_t i = 0; i < traffic.rows.size(); ++i) {
      judged_[receiver.number()].push_back(traffic.received[i] && traffic.rows[i].any());
    }
  }
}

std::size_t FrozenView::bits() const {
  std::size_t total = 0;
  for (const std::vector<bool>& judged : judged_) total += std::ranges::count(judged, true);
  return total;
}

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
  repeat(parties, protocol_, runs_, [state](std::size_t /*run*/) { return 1000 + state; });
  const Traffic traffic(parties.wiretap(), receiver, runs_);
  const std::vector<bool>& judged = judged_[receiver.number()];
  return {affinely_independent(traffic.rows, judged, runs_) &&
              uncorrelated(traffic.rows, judged, runs_),
          pads};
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
