#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tercet/v1/federated.pb.h"

// A contributor's file of when it took part. Both throw InputError, naming the file.
namespace mpc::federated {

std::optional<tercet::v1::History::Entry> find_in_history(const std::filesystem::path& path,
                                                          const std::string& population,
                                                          const std::string& name);
/// Replaces the entry of that population and name.
void add_to_history(const std::filesystem::path& path, const tercet::v1::History::Entry& entry);

}  // namespace mpc::federated
