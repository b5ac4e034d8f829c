#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"
#include "tables/sources/owners_table.h"
#include "tercet/table.h"

// The files of a command as a `Table`.
namespace mpc::analytics {

/// The most categories that a feature may have in one file.
inline constexpr std::int64_t max_categories = 100;

/// A part's file. Its columns are those that the command takes, and then any key.
std::shared_ptr<const tables::OwnersTable> owners_table(
    Session& session, const Part& part, std::int64_t most_categories = max_categories);

struct JointOptions {
  /// A join has a place for each row of one part. Unless it is named here, it is the one whose keys
  /// repeat, and the parties open which do. The owner of any other refuses a repeated key.
  std::optional<std::size_t> base{};
  /// Whether, in files that are not joined, the rows that have one key are one person.
  bool counts_keys = true;
  /// The column whose texts make groups. All others have the type of reals, whatever they hold.
  std::optional<std::string> by{};
  std::int64_t most_categories = max_categories;
};

/// The layout's columns, each of which has an `Origin`. Keys are compared as text.
Table joint_table(DisclosureLog& disclosure_log, const Layout& layout,
                  const JointOptions& options = {});

}  // namespace mpc::analytics
