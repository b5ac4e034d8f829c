#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tercet/data_frame.h"
#include "tercet/tensor.h"

// The logical plan of a table. A `Relation` makes places for rows: a scan, a stack, a join or a
// grouping. `Rows` says which of them hold a row, and an `Expression` what a column holds in each.
// An expression is lowered to tensors one form at a time, so a run shares only what it reads.
namespace mpc::tables {

/// A bit for each place. None stands for bits that are all set.
using Mask = std::optional<Tensor>;
Mask both(const Mask& a, const Mask& b);
/// The bits themselves. They are secret even if all are set, since statistics need that.
Tensor bits_of(const Mask& mask, std::int64_t places);
/// x in the places where the mask is set, and `filler` elsewhere. x is a vector or a matrix.
Tensor or_else(const Mask& mask, const Tensor& x, std::int64_t filler);
/// The integers from `first` on, one for each place.
Tensor numbered_from(std::int64_t first, std::int64_t places);

class Expression;
class OwnersTable;

/// How the rows of owners' files reach their places, through stacks and inner joins.
struct Route {
  std::vector<std::shared_ptr<const OwnersTable>> files;
  /// Takes a matrix for each file that way. Only a join needs it to have a row for each of the
  /// file's.
  std::function<Tensor(std::span<const Tensor>)> move;
  /// Otherwise the files just follow each other.
  bool joins = false;
};
using RoutePtr = std::shared_ptr<const Route>;

/// Where cells come from that have only been moved. Their owners can then do some of the work.
struct Origin {
  RoutePtr route;
  /// What each of its files calls the column.
  std::vector<std::string> names;
};

/// Only the columns of one relation line up.
struct Relation {
  std::int64_t places = 0;
  /// What the rows of a pandas frame are labelled by. It is empty for their numbers, and none if
  /// this process cannot tell.
  std::optional<std::string> labelled_by = "";
  /// For each join that made it, integers that are equal in the places of one key. The rows that
  /// have one key are one person.
  std::vector<Tensor> people{};
  /// The columns that name those people. A model reads them only if it is asked to.
  std::vector<std::shared_ptr<const Expression>> key_columns{};
  /// If there was just one join, an inner one on one file's column: that column.
  struct Key {
    Origin origin;
    /// Whether it was compared by its `canonical_text`, and not as it is written.
    bool canonical = false;
  };
  std::optional<Key> key{};
};

/// What can be asked of a column's cells. Each has a row for each place, and what it holds for a
/// missing cell has no meaning.
enum class Form : std::uint8_t {
  /// Of numbers.
  values,
  /// Bits: the cell is not missing. None if no cell can be.
  present,
  /// [places, 2]: the hash of each cell's text, and of its `canonical_text`. None if the cells were
  /// computed or uploaded.
  text_hash,
  canonical_hash,
  /// Bits: the cell has that hash. A file's column of numbers may have keys that are no numbers.
  has_text,
  has_canonical,
  /// [places, text_words]: each cell's text, if it is at hand without a look-up among the labels.
  text,
  /// Of an owner's numbers, as doubles, and otherwise none: the `ColumnForm` of that name.
  digits,
  sums,
  extremes,
};

class Expression {
 public:
  /// `depth` is how many expressions lowering it goes through. Throws LimitError for too many.
  explicit Expression(ColumnType type, int depth = 0, std::optional<Origin> origin = {});
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  virtual ~Expression() = default;

  ColumnType type() const { return type_; }
  int depth() const { return depth_; }
  const std::optional<Origin>& origin() const { return origin_; }
  /// Whether it is a column of a scan, where the hashes of all missing cells differ.
  virtual bool is_scanned() const { return false; }
  /// Always the same node, so that a session can tell what it has computed.
  const std::optional<Tensor>& form(Form form) const;
  const Mask& present() const { return form(Form::present); }

  /// If it has a `text_hash`: for each source that it may come from, a tensor in the `categories`
  /// form.
  virtual std::vector<Tensor> labels() const { return {}; }
  /// If it has one source, whose owner knows the text in each place: an input of that owner, with
  /// each cell's slot among the labels. That of a missing cell is 0.
  virtual std::optional<Tensor> label_slots() const { return std::nullopt; }

 private:
  virtual std::optional<Tensor> lower(Form form) const = 0;

  struct Lowered {
    std::once_flag once;
    std::optional<Tensor> tensor;
  };

  ColumnType type_;
  int depth_;
  std::optional<Origin> origin_;
  mutable std::array<Lowered, static_cast<std::size_t>(Form::extremes) + 1> lowered_;
};
using ExpressionPtr = std::shared_ptr<const Expression>;

/// The column of `values`, which were computed from cells in the same places.
ExpressionPtr computed(const Tensor& values, const Mask& present = {});
/// The same cells, but missing where the mask is not set.
ExpressionPtr only_where(const Mask& mask, const ExpressionPtr& cells);

struct Rows {
  std::shared_ptr<const Relation> relation;
  /// Booleans that must all be true for a place to hold a row, and the bits of those places.
  std::vector<ExpressionPtr> conditions{};
  Mask kept{};
  /// Groups of text lie in the order of their hashes. These are the keys to sort them by once open.
  std::vector<ExpressionPtr> order{};
  /// Whether one of the conditions is a filter, and not that of a stack or a join.
  bool filtered = false;

  std::int64_t places() const { return relation->places; }
};
using RowsPtr = std::shared_ptr<const Rows>;

/// Throws InputError if the rows are groups of text, and one of their keys is not among `columns`.
void require_open_order(const Rows& rows, const std::vector<ExpressionPtr>& columns = {});

/// All the places of a new relation.
RowsPtr rows_of(const Relation& relation);
/// The same rows, in a relation that has as many places.
RowsPtr rows_in(const Relation& relation, Rows rows);
/// Those of the rows where a condition is true.
RowsPtr rows_where(const RowsPtr& rows, const ExpressionPtr& condition);
/// Those that a stack or a join leaves. The `bits` are not set where there is no row already.
RowsPtr rows_left(Rows rows, const Tensor& bits);
/// The rows that both have. It is `a` itself if `b` has all of its rows. Throws InputError if they
/// are of different relations.
RowsPtr common_rows(const RowsPtr& a, const RowsPtr& b);

/// None if a filter has dropped rows. Those are often the cells that would spoil an owner's work.
std::optional<Origin> origin_among(const Rows& rows, const Expression& cells);

}  // namespace mpc::tables
