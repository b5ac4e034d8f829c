#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

/// SHA-256, in hexadecimal, of a message's fields in the order of their numbers: serialised
/// protobuf is not canonical. Throws InputError for a field that this release does not know, since
/// an operator could not be shown it.
std::string digest_of(std::string_view purpose, const google::protobuf::Message& message);

/// What an approval binds, and what a standing rule does. Each names its grant.
std::string job_digest(const std::string& client, tercet::v1::Work work);
std::string rule_digest(const std::string& client, const tercet::v1::Work& rule);

/// The id of a job that the daemons make up. It starts with `kind`, a letter that a client's
/// cannot.
std::string derived_id(char kind, const std::string& from);

/// The digest of a file's bytes. Throws InputError if it is not a regular file that can be read.
std::string checksum_of(const std::string& path);

}  // namespace mpc::daemon
