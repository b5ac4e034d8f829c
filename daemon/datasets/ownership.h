#pragma once

#include <string>
#include <vector>

#include "daemon/server/caller.h"
#include "daemon/store/store.h"

// Whose an upload or a model is, and what that keeps from other clients.
namespace mpc::daemon {

/// The client of the job that stored it. Its `author` is only what that client was called then.
std::string owner_of(const v1::Source& source, const Store& store);

/// Throws PolicyError if one of these uploads or models is another client's, and Interrupted if
/// another client's job is about to store it. The answer lasts as long as the caller's transaction.
void require_own_names(const std::vector<std::string>& names, const std::string& client,
                       const Store& store);

/// Whether `caller` gets a model's metadata without an approval.
bool sees_metadata(const Caller& caller, const v1::Source& model, const Store& store);
/// A client's work, with the metadata of each of its models taken from the catalog.
v1::Work with_metadata(v1::Work work, const Store& store);
/// A source as it enters the digests that `client` is shown. It could check a guess at another
/// client's metadata against those, and the version binds the metadata anyway.
v1::Source as_digested_for(const std::string& client, v1::Source source);

}  // namespace mpc::daemon
