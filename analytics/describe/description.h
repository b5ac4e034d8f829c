#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/models/model.h"
#include "analytics/progress.h"
#include "tercet/session.h"

namespace mpc::analytics {

/// The most values that the `by` column may have in one file.
inline constexpr std::int64_t max_groups = 1000;

/// The statistics that are single rows' values, and so are opened only when asked for.
struct OrderStatistics {
  bool min = false;
  bool max = false;
  bool median = false;
};
/// From the names of `--stats`. Throws InputError for an unknown one.
OrderStatistics order_statistics(const std::vector<std::string>& names);
std::vector<std::string> names_of(const OrderStatistics& statistics);

struct DescribeOptions {
  /// As in `TrainOptions`.
  std::vector<std::string> files{};
  std::vector<Party> owners{};
  std::vector<CsvFormat> formats{};
  std::optional<std::string> key{};
  std::vector<std::string> file_keys{};
  bool by_position = false;
  /// If empty, every column of numbers.
  std::vector<std::string> columns{};
  /// Also describes the rows of each of this column's values.
  std::optional<std::string> by{};
  OrderStatistics statistics{};
  /// Nothing is opened of fewer values.
  std::int64_t min_group = 5;
  PartyNames parties{};
  ProgressListener on_progress = [](const Progress&) {};
};

/// Of the values of a column that are not missing.
struct Figures {
  std::int64_t count = 0;
  double mean = 0;
  /// With n - 1, so one value has none.
  std::optional<double> deviation{};
  std::optional<double> min{};
  std::optional<double> max{};
  std::optional<double> median{};
};

/// One for each of the report's columns; none where they are suppressed.
using FigureRow = std::vector<std::optional<Figures>>;

struct Group {
  std::string value;
  FigureRow figures;
};

struct DescribeReport {
  std::vector<std::string> columns{};
  /// Columns of text, which have no figures.
  std::vector<std::string> skipped{};
  std::optional<std::string> by{};
  OrderStatistics statistics{};
  std::int64_t min_group = 0;
  FigureRow whole{};
  /// Numbers in their order, and then texts in that of their bytes.
  std::vector<Group> groups{};
  std::vector<std::string> warnings{};
  PartyNames parties{};
  Cost cost{};
  Disclosures learned{};
};

/// Joint statistics, which only the caller learns. It must act for all three parties.
DescribeReport describe_tables(Session& session, const DescribeOptions& options);

}  // namespace mpc::analytics
