#include "network/transport_contract.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <future>
#include <random>
#include <string>
#include <vector>

#include "network/frames.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Throws;
using testing::ThrowsMessage;

std::string noise(std::size_t size) {
  std::mt19937 random(size);
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>(random());
  return text;
}

template <class Body>
void at_all_three(Transports& ends, Body body) {
  std::vector<std::future<void>> threads;
  for (auto& end : ends) threads.push_back(std::async(std::launch::async, body, std::ref(*end)));
  for (std::future<void>& thread : threads) thread.get();
}

TEST_P(TransportContract, KeepsTheSixDirectionsApart) {
  const auto label = [](Party from, Party to) {
    return std::to_string(from.number()) + ">" + std::to_string(to.number());
  };
  at_all_three(ends_, [&](Transport& end) {
    const Party self = end.self();
    for (const Party to : {self.next(), self.previous()}) end.send(to, frame_of(label(self, to)));
    for (const Party from : {self.next(), self.previous()}) {
      EXPECT_EQ(receive_text(end, from, 3), label(from, self));
    }
    end.drain();
  });
}

TEST_P(TransportContract, DeliversBytesInOrderWhateverTheFrameBoundaries) {
  std::string sent;
  // The sizes at which a length takes one more byte on the wire.
  for (const std::size_t size : {1UL, 127UL, 128UL, 16383UL, 16384UL, max_frame_bytes, 2UL}) {
    sent += noise(size);
    ends_[0]->send(1, frame_of(noise(size)));
  }
  std::string received;
  for (std::size_t step = 0; received.size() < sent.size(); step = step * 3 + 1) {
    received += receive_text(*ends_[1], 0, std::min(step, sent.size() - received.size()));
  }
  EXPECT_TRUE(received == sent);
}

// More than a direct link sends under one key.
TEST_P(TransportContract, DeliversSeventyThousandFramesOfOneByte) {
  const std::string text = noise(70'000);
  const Buffer<std::byte> source = frame_of(text);
  std::future<std::string> received =
      std::async(std::launch::async, [&] { return receive_text(*ends_[1], 0, text.size()); });
  for (std::size_t i = 0; i < text.size(); ++i) ends_[0]->send(1, source.slice(i, 1));
  ends_[0]->drain();
  EXPECT_TRUE(received.get() == text);
}

TEST_P(TransportContract, AllThreeCanSend600MegabytesBeforeAnyReads) {
  constexpr std::size_t frames_each = 200;
  const std::string pattern = noise(max_frame_bytes + frames_each);
  const Buffer<std::byte> source = frame_of(pattern);
  at_all_three(ends_, [&](Transport& end) {
    for (std::size_t i = 0; i < frames_each; ++i) {
      end.send(end.self().next(), source.slice(i, max_frame_bytes));
    }
    end.drain();
  });
  at_all_three(ends_, [&](Transport& end) {
    for (std::size_t i = 0; i < frames_each; ++i) {
      const std::string frame = receive_text(end, end.self().previous(), max_frame_bytes);
      ASSERT_TRUE(frame == std::string_view(pattern).substr(i, max_frame_bytes)) << "frame " << i;
    }
  });
}

TEST_P(TransportContract, AbortWakesBothPeersWithTheReason) {
  const auto names_the_cause = ThrowsMessage<PeerError>(
      AllOf(HasSubstr(ends_[0]->describe(2) + " stopped"), HasSubstr("the disk is full")));
  at_all_three(ends_, [&](Transport& end) {
    if (end.self() == 2) {
      end.abort("the disk is full");
    } else {  // Neither is waiting for party 2.
      EXPECT_THAT([&] { receive_text(end, 1 - end.self().number(), 1); }, names_the_cause);
      EXPECT_THAT([&] { end.send(2, frame_of("x")); }, names_the_cause);
    }
  });
}

TEST_P(TransportContract, TheReasonOutlivesAPartyThatAbortsWithFramesQueued) {
  const Buffer<std::byte> frame = frame_of(noise(max_frame_bytes));
  for (int i = 0; i < 64; ++i) ends_[0]->send(1, frame);
  ends_[0]->abort("the disk is full");
  ends_[0].reset();
  EXPECT_THAT([&] { receive_text(*ends_[1], 0, 65 * max_frame_bytes); },
              ThrowsMessage<PeerError>(HasSubstr("the disk is full")));
}

TEST_P(TransportContract, EveryCallThrowsAfterOwnAbort) {
  ends_[1]->send(0, frame_of("ab"));
  EXPECT_EQ(receive_text(*ends_[0], 1, 1), "a");
  ends_[0]->abort("stop");
  EXPECT_THAT([&] { receive_text(*ends_[0], 1, 1); }, Throws<PeerError>());
  EXPECT_THAT([&] { ends_[0]->send(1, frame_of("x")); }, Throws<PeerError>());
  EXPECT_THAT([&] { ends_[0]->drain(); }, Throws<PeerError>());
}

TEST_P(TransportContract, WhatAPartySentBeforeLeavingStillArrives) {
  constexpr std::size_t frames = 48;  // More than gRPC's window.
  const std::string text = noise(max_frame_bytes);
  for (const Party to : {0, 2}) {
    for (std::size_t i = 0; i < frames; ++i) ends_[1]->send(to, frame_of(text));
  }
  ends_[1].reset();
  for (const int at : {0, 2}) {
    for (std::size_t i = 0; i < frames; ++i) {
      ASSERT_TRUE(receive_text(*ends_[at], 1, text.size()) == text);
    }
    EXPECT_THAT([&] { receive_text(*ends_[at], 1, 1); },
                ThrowsMessage<PeerError>(HasSubstr(ends_[at]->describe(1) + " left")));
  }
}

TEST_P(TransportContract, TwoPartiesCanFinishAfterTheThirdHasLeft) {
  ends_[2].reset();
  ends_[0]->send(1, frame_of("last"));
  ends_[0]->drain();
  EXPECT_EQ(receive_text(*ends_[1], 0, 4), "last");
}

}  // namespace
}  // namespace mpc
