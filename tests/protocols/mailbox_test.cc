#include "mpc/protocols/scheduler/mailbox.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>

#include "mpc/network/memory_transport.h"

namespace mpc::testing {
namespace {

// A party that only deals does not wait, so any number of its rounds can be queued at a slow peer.
TEST(Mailbox, QueuedMessagesHoldMemoryInProportionToTheirSize) {
  constexpr int rounds = 20;
  for (const std::size_t bytes : {8UL, 20'000UL, max_frame_bytes / 8, max_frame_bytes + 1}) {
    const auto pool = std::make_shared<BufferPool>(BufferPool::every_block);
    const BufferPool::Scope scope(pool);
    const auto ends = memory_network();
    Mailbox sender(*ends[0]);
    for (int round = 0; round < rounds; ++round) {
      std::fill_n(sender.write(1, bytes), bytes, static_cast<std::byte>(round));
      sender.flush();
    }
    EXPECT_LE(pool->in_use(), 8 * bytes * rounds) << bytes;

    const Buffer<std::byte> received(bytes);
    for (int round = 0; round < rounds; ++round) {
      ends[1]->receive(0, received.span());
      EXPECT_EQ(std::ranges::count(received, static_cast<std::byte>(round)), bytes);
    }
  }
}

}  // namespace
}  // namespace mpc::testing
