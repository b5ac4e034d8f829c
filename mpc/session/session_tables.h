#pragma once

#include <string>

#include "mpc/io/columns/columns.h"
#include "tercet/session.h"

// What recipes need from a session beyond its public API: tables that only their owners open.
namespace mpc {

/// The columns and row count of a file of `owner`, whom the caller must act for.
TableInfo inspect_table(Session& session, Party owner, const std::string& path,
                        const CsvFormat& format = {});

}  // namespace mpc
