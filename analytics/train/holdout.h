#pragma once

#include <cstdint>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/people.h"

namespace mpc::analytics {

/// Positions in the joint table, in ascending order. They are public.
struct RowSplit {
  std::vector<std::int64_t> training;
  std::vector<std::int64_t> held_out;
};

/// The nearest whole number to `fraction` of the rows. Throws InputError if a positive fraction
/// leaves none on one side.
std::int64_t held_out_count(std::int64_t rows, double fraction);

/// Holds out that many rows, chosen by the coin that the parties share.
RowSplit split_rows(DisclosureLog& disclosure_log, std::int64_t rows, double fraction);

/// Throws InputError unless the training rows, and the held-out ones if there are any, are each
/// those of `least` people. If a key may repeat, it opens one bit for that.
void require_people(DisclosureLog& disclosure_log, const RowSplit& split, const People& people,
                    std::int64_t least);

}  // namespace mpc::analytics
