#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "daemon/store/store.h"

// What can be wrong with a party's host, in the words that `status`, notes and errors share.
namespace mpc::daemon {

/// YYYY-MM-DD, in UTC.
std::string day_of(std::int64_t time);

/// How far one party's clock is from the others', as "3 days ahead of the other parties'", if that
/// is more than five minutes.
std::optional<std::string> clock_error(const std::array<std::int64_t, 3>& times, Party party);

/// Says that a party's store was found restored at `time`.
std::string restoration_at(std::int64_t time);
/// That of this store, to end an error about something that it lacks. Empty if it never was.
std::string loss_of(const Store& store, const PartyConfig& config);

/// This party's answer to `tercet status`, for which it calls the next party.
v1::Status status_of(const Store& store, const PartyConfig& config,
                     const std::optional<std::string>& link_problem,
                     const std::optional<std::string>& clock);

}  // namespace mpc::daemon
