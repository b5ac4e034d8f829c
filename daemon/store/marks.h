#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/store/database.h"
#include "tercet/party.h"
#include "tercet/v1/daemon.pb.h"

namespace mpc::daemon {

namespace v1 = tercet::v1;

/// This party's copy of the marks of all three, which daemon.proto describes. A mark is raised in
/// the transaction of what it records.
class Marks {
 public:
  Marks(Database& database, Party self) : database_(database), self_(self) {}

  /// Name a mark of this party's, or one of all three.
  v1::Mark own(v1::Mark::Kind kind, const std::string& name = "",
               const std::string& part = "") const;
  static v1::Mark joint(v1::Mark::Kind kind, const std::string& name = "",
                        const std::string& part = "");
  bool is_own(const v1::Mark& mark) const;

  /// 0 for one that was never raised.
  std::int64_t value(const v1::Mark& mark) const;
  /// Does nothing if it is that high already.
  void raise(const v1::Mark& mark, std::int64_t to);
  /// Raises the marks of a grant to what its record says.
  void record(const v1::Grant& grant);
  std::vector<v1::Mark> of_kind(v1::Mark::Kind kind) const;

  /// The place of the mark that rose last.
  std::int64_t last() const;
  /// Up to `count` marks that rose after the `cursor`, which starts at 0 and is moved on.
  std::vector<v1::Mark> after(std::int64_t& cursor, std::int64_t count) const;

 private:
  Database& database_;
  Party self_;
};

}  // namespace mpc::daemon
