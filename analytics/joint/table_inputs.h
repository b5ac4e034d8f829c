#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analytics/joint/pooling.h"
#include "tables/plan/exact_cells.h"
#include "tercet/table.h"

namespace mpc::analytics {

/// The columns of a table, on their way to a model's inputs. Where they are owners' files as they
/// stand, the owners scale them. Otherwise every digit is shared, and the usable rows set the
/// scale.
class TableInputs {
 public:
  /// A column whose dictionary is just "" gives no input, but a row that misses it is not usable.
  TableInputs(DisclosureLog& disclosure_log, const Table& table, Dictionaries dictionaries);

  /// The `usable_rows`.
  const Tensor& usable() const { return usable_; }
  /// Matrices with a row for each place.
  const std::vector<Tensor>& rows() const { return rows_; }
  bool scaled_by_owners() const { return by_owners_; }
  /// Whether a column holds reals that were computed on shares.
  bool has_rounded() const;

  /// Takes the `rows` back, after they were moved and dropped alike.
  void settle(DisclosureLog& disclosure_log, const std::vector<Tensor>& rows);
  /// Then gives the `inputs_for` some of the columns, which must have at least one.
  Columns select(const std::vector<std::string>& names) const;

 private:
  /// A column that is in `rows_` by itself: its digits, or else a word of its hashes.
  struct Shared {
    std::string name;
    std::optional<tables::Digits> digits;
  };

  void note_positions(const std::vector<std::string>& names);

  Dictionaries dictionaries_;
  bool by_owners_ = false;
  std::optional<Columns> all_;
  Tensor usable_;
  std::vector<Tensor> rows_;
  std::vector<Shared> shared_;
  /// By `name_key`, each column's inputs in `all_`.
  std::map<std::string, std::vector<std::int64_t>> positions_;
};

/// [places, 1]: a word of the hash of each cell's text.
Tensor hash_words(const mpc::Column& column);

/// [rows, categories]: the bit of each row's category, given its `hash_words`. The category ""
/// takes every other text. Without it, such a text ends the run with RangeError.
Tensor category_bits(const Tensor& hashes, const std::string& column, const Categories& categories);

}  // namespace mpc::analytics
