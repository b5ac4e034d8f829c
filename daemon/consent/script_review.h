#pragma once

#include "daemon/consent/review.h"
#include "mpc/session/inspect/explain_graph.h"

namespace mpc::daemon {

/// The most actions of a script or an approved session, and the most runs of one action.
inline constexpr int most_actions = 10'000;
inline constexpr std::int64_t most_times = 1'000'000'000;

/// A job does its actions once, in order. A session may do them in any order.
enum class ScriptUse : std::uint8_t { job, session };

/// `review` for either, less the lines on its sources.
Review review_script(const v1::Work& work, ScriptUse use, const std::string& client,
                     const analytics::PartyNames& names, bool with_listing);

/// What a public feed, or a session's feed of a batch's rows, does. It shows the first `most`
/// values.
std::string describe_public_feed(const v1::Script::Action& action, std::size_t most = 8);

/// Adds a line for each op, update and output.
void list_ops(const Graph& graph, std::vector<std::string>& lines);

/// What one run of `graph` reveals, and to whom.
std::vector<std::string> openings_of(const Graph& graph, const CostForecast& forecast,
                                     const std::string& client, const analytics::PartyNames& names,
                                     bool inputs_are_totals = false);

}  // namespace mpc::daemon
