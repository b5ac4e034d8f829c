#include "support/three_parties.h"

#include "mpc/session/simulation.h"

namespace mpc::testing {

ThreeParties::ThreeParties(std::uint64_t seed, bool on_boundaries)
    : keys_([=](int key) {
        std::unique_ptr<RandomStream> stream = seeded_stream(4 * seed + key);
        return on_boundaries ? edited_stream(std::move(stream), onto_wrap_boundaries)
                             : std::move(stream);
      }) {}

void ThreeParties::schedule(const std::function<void(Scheduler&)>& spawn_tasks) {
  wiretap_.clear();
  std::array<std::unique_ptr<Transport>, 3> ends = wiretap_.network();
  std::array<std::int64_t, 3> counted{};
  on_three_threads([&](Party self) {
    const std::unique_ptr<Transport> transport = std::move(ends[self.number()]);
    Scheduler scheduler(*transport, {.with_next = keys_(self.next().number()),
                                     .with_previous = keys_(self.number()),
                                     .coin = keys_(3)});
    spawn_tasks(scheduler);
    scheduler.run();
    counted[self.number()] = scheduler.bytes();
    if (self == 0) rounds_ = scheduler.rounds();
  });
  for (const std::int64_t bytes : counted) EXPECT_EQ(bytes, wiretap_.bytes());
}

}  // namespace mpc::testing
