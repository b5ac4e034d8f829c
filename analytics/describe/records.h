#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/recipes/outcomes.h"
#include "mpc/io/columns/columns.h"
#include "tercet/table.h"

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

/// What is described of a table: a record for each row. Where no other file bears on an owner's
/// rows, it totals them itself, and there is a record for each of its groups.
class Records {
 public:
  Records(Session& session, const Table& table, const DescribeReport& report);

  /// How many there are.
  std::int64_t size() const;
  /// Those columns in the form `sums` or `extremes`. A place without a row has no cells.
  Tensor of(const std::vector<std::string>& columns, ColumnForm form) const;
  /// Of each column's `OrderCodes`. None if all are doubles.
  std::vector<std::optional<int>> fixed_point() const;
  const std::optional<Grouping>& grouping() const { return grouping_; }
  /// As `Relation::people`.
  const std::vector<Tensor>& people() const;
  /// Where one person may have several records: [records, 1 + columns] integers, which are 1 in one
  /// of them in each group. For each column, that is one which has a value in its `sums`.
  std::optional<Tensor> firsts(const std::vector<std::string>& columns, const Tensor& sums) const;

 private:
  std::optional<Tensor> firsts_by_owner(const std::vector<std::string>& columns) const;
  Tensor firsts_on_shares(const Tensor& sums) const;

  Session* session_;
  Table table_;
  std::vector<std::string> columns_;
  std::optional<std::string> by_;
  bool by_owners_;
  bool totalled_;
  std::optional<Grouping> grouping_;
};

/// The most columns that one run takes, of that many records.
std::int64_t columns_at_once(std::int64_t records, std::int64_t columns);

/// Opens the figures of a report that has none yet.
DescribeOutcome describe_records(DisclosureLog& disclosure_log, const Records& records,
                                 const DescribeReport& report, std::int64_t at_once,
                                 const ProgressListener& on_progress);

}  // namespace mpc::analytics
