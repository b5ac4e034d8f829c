#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analytics/joint/categories.h"
#include "analytics/joint/table_inputs.h"
#include "analytics/train/classes.h"
#include "analytics/train/holdout.h"
#include "analytics/train/training_plan.h"

namespace mpc::analytics {

struct RowCounts {
  std::int64_t usable = 0;
  /// The table's rows, if only the data can tell how many it has.
  std::optional<std::int64_t> matched{};
  /// Those that miss a value.
  std::int64_t dropped = 0;
};

/// The usable rows of a table, on shares.
struct TrainingData {
  Schema schema;
  RowCounts counts;
  RowSplit split;
  Columns features;
  Columns label;
  std::optional<Classes> classes;
  RevealOptions label_owners;
  /// Whether a column holds reals that were computed on shares.
  bool has_rounded = false;
};

/// What a model makes of each of a table's columns.
struct ModelColumns {
  /// Without the classes and the categories.
  Schema schema;
  /// Those that were given.
  Dictionaries dictionaries{};
  /// The columns of categories that have none.
  std::vector<std::string> undefined{};
  ClassRule classes{};
};

/// A table's rows on their way to a fit. Nothing is opened before one of its functions is called.
class TrainingRows {
 public:
  /// The table has just the columns of the schema.
  TrainingRows(DisclosureLog& disclosure_log, const Table& table, ModelColumns columns,
               const TrainOptions& options);

  /// Throws InputError unless `min_group` people have a usable row. It opens one bit, and no count.
  void require_min_group();
  /// Opens how many rows the table has, as `rows_output`, how many are usable, and the common
  /// categories and classes. A standing rule's floor comes first.
  TrainingData read(const std::string& rows_output, const RevealOptions& label_owners);

 private:
  /// The tensors that have a row for each place, and so are moved together.
  struct Carried {
    std::vector<Tensor> hashes{};
    std::vector<Tensor> labels{};
    std::vector<Tensor> people{};
    std::vector<Tensor> inputs{};

    std::vector<Tensor> all() const;
    /// From the front of `moved`, in the order of `all`.
    void replace(const std::vector<Tensor>& moved);
  };

  std::int64_t min_group() const { return options_->min_group.value_or(1); }
  Label label() const;
  std::vector<Tensor> people() const;
  RowCounts keep_usable(const std::string& rows_output);
  /// Completes the schema's columns, and returns the bits of those that were opened, by name.
  std::map<std::string, Tensor> open_categories(const People& people, std::int64_t rows);

  DisclosureLog* disclosure_log_;
  const TrainOptions* options_;
  Table table_;
  ModelColumns columns_;
  std::vector<TextColumn> texts_;
  Carried carried_;
  std::optional<TableInputs> inputs_;
  /// The bits of the usable rows, and then the number of the table's rows if that is secret.
  std::vector<Tensor> tallies_;
  bool has_min_group_ = false;
};

}  // namespace mpc::analytics
