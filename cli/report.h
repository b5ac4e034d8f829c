#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/models/model.h"
#include "cli/terminal.h"
#include "tercet/cost.h"

// What the reports of the data commands have in common.
namespace mpc::cli {

/// Each party is named after its first file.
analytics::PartyNames name_parties(const std::vector<std::string>& files);

/// A heading with its values under each other beside it.
std::string entry(std::string_view heading, const std::vector<std::string>& values);

/// Cells in columns, the first flush left and the others flush right. They are made `printable`.
std::string aligned(std::vector<std::vector<std::string>> table);

/// Prints a warning to standard error.
void warn(const std::string& warning);

/// The entries for a cost, and then who learned what. The caller of local parties `acts_for_all`.
std::string account(const Terminal& terminal, const Cost& cost, const analytics::PartyNames& names,
                    const Disclosures& learned, bool acts_for_all);

}  // namespace mpc::cli
