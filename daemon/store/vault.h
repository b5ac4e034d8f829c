#pragma once

#include <google/protobuf/message_lite.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/database.h"
#include "mpc/io/shares/sealing.h"
#include "tercet/party.h"

namespace mpc::daemon {

/// The parts of the store that hold shares or opened values. Each item belongs to the job that made
/// it. It is sealed with AES-256-GCM, and bound to the party, that job and its own name, so one
/// that was changed, cut short or moved is refused.
class Vault {
 public:
  Vault(Database& database, Party self, const StoreKey& key)
      : database_(database), self_(self), key_(key) {}

  void put(const std::string& job, const std::string& item,
           const google::protobuf::MessageLite& message);
  /// Throws Error for an item that is not as it was put.
  std::optional<std::string> get(const std::string& job, const std::string& item) const;
  /// About how many bytes that is, or 0.
  std::int64_t size(const std::string& job, const std::string& item) const;
  /// The job's items that start with `prefix`, in order.
  std::vector<std::string> items(const std::string& job, const std::string& prefix) const;
  void erase(const std::string& job, const std::string& item);
  void erase_all(const std::string& job, const std::string& prefix = "");

  /// The same protection for a small item that another table holds.
  std::string seal(const std::string& job, const std::string& item,
                   const google::protobuf::MessageLite& message) const;
  std::string unseal(const std::string& job, const std::string& item, std::string sealed) const;

 private:
  std::string open_piece(const std::string& label, std::string piece, const std::string& job,
                         const std::string& item) const;
  std::string label(const std::string& job, const std::string& item, std::size_t piece,
                    std::size_t pieces) const;

  Database& database_;
  Party self_;
  StoreKey key_;
};

}  // namespace mpc::daemon
