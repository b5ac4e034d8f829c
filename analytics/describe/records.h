#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/recipes/outcomes.h"
#include "mpc/io/columns/columns.h"
#include "tercet/sorting.h"
#include "tercet/table.h"

namespace mpc::analytics {

/// Which group each record is in.
struct Grouping {
  /// [records, 1 or 2]: equal in the records of one group, and zeros for those that are in none.
  Tensor codes;
  /// There are no more groups than this, with the records that are in none as one.
  std::int64_t slots = 0;
  /// [records, 1]: how many rows of a group each stands for.
  Tensor rows;
  /// [slots, text_words]: the label of each group, given its codes.
  std::function<Tensor(const Tensor&)> labels;

  /// The columns of `codes`.
  std::vector<SortKey> keys() const;
};

/// Whose the records are, by the key of one join.
struct Persons {
  /// A vector that is equal in the records of one person.
  Tensor numbers;
  /// [records, 1]: 1 in one of a person's records in each group, and 0 in the others.
  Tensor first;
  /// [records, columns]: the same, for the people who have a value in that group and column.
  Tensor valued;
  /// Whether it is known that no person is in two groups.
  bool in_one_group = false;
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
  /// For each join, given a 1 for each of those columns' cells that is `counted`. None if each
  /// record is of other people.
  std::vector<Persons> persons(const std::vector<std::string>& columns,
                               const Tensor& counted) const;

 private:
  std::optional<Persons> persons_by_owner(const std::vector<std::string>& columns,
                                          const Tensor& counted) const;
  Persons persons_on_shares(const Tensor& keys, const Tensor& counted) const;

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
