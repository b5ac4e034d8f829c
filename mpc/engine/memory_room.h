#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "mpc/engine/neighbours.h"
#include "mpc/graph/graph.h"
#include "mpc/planner/plan.h"

// Whether a run fits this machine. The kernel grants memory that it does not have, and kills the
// process that uses it, so this has to be asked beforehand.
namespace mpc {

/// The bytes that this process can still get from the host, within the limits of its control
/// groups. Tests give another `root` for /proc and /sys.
std::int64_t free_memory(const std::filesystem::path& root = "/");

/// The bytes that one party can have in all, with what it holds already.
std::int64_t memory_room(const Neighbours& neighbours);

/// A run that needs fewer bytes than this is not worth the asking.
inline constexpr std::int64_t negligible_memory = std::int64_t{1} << 24;

/// The bytes that a party needs for a run, by the forecast, if that is more than it can have. It
/// `holds` so many in inputs and states.
std::optional<std::int64_t> excess_need(const Graph& graph, const Plan& plan, std::int64_t holds,
                                        const Neighbours& neighbours, std::size_t in_flight);

/// Such as "45.2 GB".
std::string memory_text(std::int64_t bytes);

}  // namespace mpc
