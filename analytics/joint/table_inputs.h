#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analytics/joint/people.h"
#include "analytics/joint/pooling.h"
#include "analytics/models/model.h"
#include "tables/plan/exact_cells.h"
#include "tercet/table.h"

// What a model reads of a `Table`.
namespace mpc::analytics {

/// Some columns of a table, on their way to a model's inputs. A row is usable if it misses none.
class TableInputs {
 public:
  /// Those that are `as_text` are read as categories.
  TableInputs(const Table& table, const std::vector<std::string>& names,
              const std::vector<bool>& as_text);

  /// A bit for each place.
  const Tensor& usable() const { return usable_; }
  /// For each column, a matrix with a row for each place, and zeros in those that are not usable.
  /// The caller may move and drop rows, if it does so alike in all.
  std::vector<Tensor>& rows() { return rows_; }

  /// Of a column of categories: [rows, 1], a word of each cell's hash.
  Tensor hashes(std::size_t column) const { return as_key_words(rows_.at(column)); }
  /// For each column, none if it holds categories, and otherwise its numbers.
  std::vector<std::optional<Columns>> numbers(DisclosureLog& disclosure_log) const;
  /// Whether one of them holds reals that were computed on shares.
  bool has_rounded() const;

 private:
  Tensor usable_;
  std::vector<Tensor> rows_;
  std::vector<std::optional<tables::Digits>> digits_;
};

/// [rows, categories]: the bit of each row's category, given [rows, 1] `hashes`. The category ""
/// takes every other text. Without it, such a text in one of the `usable` rows ends the run with
/// RangeError.
Tensor category_bits(const Tensor& hashes, const std::string& column, const Categories& categories,
                     const std::optional<Tensor>& usable = {});

}  // namespace mpc::analytics
