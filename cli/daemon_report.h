#pragma once

#include <string>
#include <utility>
#include <vector>

#include "daemon/cluster_client.h"

// What daemons answer, as tables or as the JSON that docs/daemons.md and docs/jobs.md list.
namespace mpc::cli {

using Answers = std::vector<std::pair<Party, tercet::v1::Answer>>;

std::string status_report(const std::vector<daemon::PartyStatus>& parties, bool json);
std::string sources_report(const Answers& answers, bool json);
std::string jobs_report(const Answers& answers, bool json);
/// Unless `full`, a long list of ops is left out.
std::string explain_report(const tercet::v1::Answer& answer, bool full, bool json);
std::string grants_report(const Answers& answers, bool json);
std::string audit_report(const Answers& answers, bool json);

}  // namespace mpc::cli
