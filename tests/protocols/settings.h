#pragma once

#include <memory>
#include <utility>

#include "support/three_parties.h"

namespace mpc::testing {

/// Calls check(parties, random, dealer) with each dealer, on uniform shares and pads, and then on
/// ones forced onto the wrap boundaries.
template <class Check>
void in_every_setting(Check check) {
  for (const bool on_boundaries : {false, true}) {
    for (const Party dealer : all_parties) {
      ThreeParties parties(dealer.number(), on_boundaries);
      std::unique_ptr<RandomStream> random = seeded_stream(100 + dealer.number());
      if (on_boundaries) random = edited_stream(std::move(random), onto_wrap_boundaries);
      check(parties, *random, dealer);
    }
  }
}

/// Holds the bits for each element, and the rounds, against the wire. The protocol must run on
/// eight elements, so that a bit for each is a byte.
template <class Protocol>
void expect_cost(std::int64_t bits, std::int64_t rounds, Protocol protocol) {
  ThreeParties parties;
  parties.run(protocol);
  EXPECT_EQ(parties.wiretap().bytes(), bits);
  EXPECT_EQ(parties.rounds(), rounds);
}

}  // namespace mpc::testing
