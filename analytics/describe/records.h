#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/recipes/outcomes.h"
#include "mpc/io/columns/columns.h"

namespace mpc::analytics {

/// Which group each record is in.
struct Grouping {
  /// [records, 2]: equal in the records of one group, and zeros for those that are in none.
  Tensor hashes;
  /// There are no more groups than this, with the records that are in none as one.
  std::int64_t slots = 0;
  /// [records, 1]: how many rows of a group each stands for.
  Tensor rows;
  /// [slots, text_words]: the label of each group, given its hashes.
  std::function<Tensor(const Tensor&)> labels;
};

/// Where one person may have several records: [records, 1 + columns] integers, which are 1 in one
/// of them. For each column, that is one which has a value there.
struct Firsts {
  Tensor whole;
  /// With groups, the same within each.
  std::optional<Tensor> in_groups{};
};

/// What is described: a record for each row, or for each group of one owner's rows.
class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  /// Those columns in the form `sums` or `extremes`.
  virtual Tensor of(const std::vector<std::string>& columns, ColumnForm form) const = 0;
  virtual const std::optional<Grouping>& grouping() const = 0;
  /// None if each record is of other people. `sums` are those of the columns.
  virtual std::optional<Firsts> firsts(const std::vector<std::string>& columns,
                                       const Tensor& sums) const = 0;
};

/// [records, 1]: 1 in the last record of those that are equal in all these matrices.
Tensor last_of_each(const std::vector<Tensor>& words);

/// The most columns that one run takes, of that many records.
std::int64_t columns_at_once(std::int64_t records, std::int64_t columns);

/// Opens the figures of a report that has none yet.
DescribeOutcome describe_records(DisclosureLog& disclosure_log, const Records& records,
                                 const DescribeReport& report, std::int64_t at_once,
                                 const ProgressListener& on_progress);

}  // namespace mpc::analytics
