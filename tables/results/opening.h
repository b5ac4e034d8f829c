#pragma once

#include <map>
#include <optional>
#include <string>

#include "tercet/table.h"

// Revealing a table opens its rows, and not where they lay among its places. The outputs' names say
// all that is needed to make a table of them again, so whoever receives them needs nothing else.
namespace mpc::tables {

/// The name of a table that is revealed by itself.
inline constexpr const char* lone_table = "table";

/// Adds the outputs of a table to `program`. Their names start with `name`.
void reveal_table(Program& program, const std::string& name, const Table& table,
                  const RevealOptions& options);

/// The table of that name among opened outputs. None if they hold no whole one.
std::optional<DataFrame> opened_table(const std::map<std::string, Array>& outputs,
                                      const std::string& name);
std::optional<DataFrame> opened_table(const Results& results, const std::string& name);
/// The `lone_table`, if the outputs hold nothing else.
std::optional<DataFrame> lone_table_in(const std::map<std::string, Array>& outputs);

}  // namespace mpc::tables
