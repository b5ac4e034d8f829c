#pragma once

#include <string>

#include "daemon/store/store.h"
#include "mpc/engine/engine.h"

// The record of a dataset, and the forms in which it may be read.
namespace mpc::daemon {

/// Checks a CSV, .npy or IDX file and registers it as a new version of this party's dataset `name`.
v1::Source register_file(Store& store, const PartyConfig& config, const std::string& name,
                         const std::string& path, const CsvFormat& format);
/// Forgets such a file, by its NAME or PARTY:NAME, and leaves the file itself alone.
void unregister_file(Store& store, const PartyConfig& config, const std::string& name);

/// What the public record of a dataset says of its table.
TableInfo table_of(const v1::Source& source);

/// What `explain` puts before a dataset's name, or null if only recipes may ask for that form.
const char* words_for(ColumnForm form);
/// Throws InputError if a client says how to read a dataset, which only its owner may, or asks for
/// it in a way that only recipes do.
void require_plain_feed(const ColumnSource& source);

}  // namespace mpc::daemon
