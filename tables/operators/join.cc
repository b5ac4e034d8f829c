#include "tables/operators/join.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "mpc/core/text_key.h"
#include "mpc/graph/node.h"
#include "mpc/io/printable.h"
#include "tables/plan/keys.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"
#include "tercet/table.h"

namespace mpc {
namespace tables {
namespace {

// Each place that does not count gets a key of its own, which no other place has.
Tensor set_apart(const Tensor& keys, const Mask& counted, std::int64_t limit) {
  if (!counted) return keys;
  const Tensor own = reshape(numbered_from(limit, keys.shape()[0]), {-1, 1});
  const Tensor first = where(reshape(*counted, {-1, 1}), slice(keys, {.axis = 1, .stop = 1}), own);
  return keys.shape()[1] == 1 ? first
                              : concat({first, slice(keys, {.axis = 1, .start = 1})}, {.axis = 1});
}

// The words of all the key's columns, and the places that hold a row with a whole key.
Keys whole_key(const Table& table, const std::vector<std::string>& names,
               const std::vector<Spelling>& spellings) {
  std::vector<Tensor> words;
  Mask whole = table.rows()->kept;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Keys keys = keys_of(table[names[i]], spellings[i]);
    words.push_back(keys.words);
    whole = both(whole, keys.present);
  }
  return {concat(words, {.axis = 1}), whole};
}

// One table beside the first.
struct Joined {
  Partners partners;
  /// Bits: the left place has a whole key, and a partner.
  Tensor matched;
  /// Integers that are equal in the places of one key.
  Tensor people;
};

class Fetched final : public Expression {
 public:
  Fetched(std::shared_ptr<const Joined> join, ExpressionPtr cells)
      : Expression(cells->type()),
        join_(std::move(join)),
        cells_(std::move(cells)),
        people_{join_->people} {
    for (const Tensor& earlier : cells_->people())
      people_.push_back(join_->partners.fetch(earlier));
  }

  std::vector<Tensor> labels() const override { return cells_->labels(); }
  std::vector<Tensor> people() const override { return people_; }

 private:
  std::optional<Tensor> lower(Form form) const override {
    if (form == Form::has_text && !holds_numbers(type())) return present();
    const std::optional<Tensor>& own = cells_->form(form);
    const std::optional<Tensor> fetched = own ? Mask(join_->partners.fetch(*own)) : std::nullopt;
    const bool flags = form == Form::has_text || form == Form::has_canonical;
    return form == Form::present || (flags && own) ? both(join_->matched, fetched) : fetched;
  }

  std::shared_ptr<const Joined> join_;
  ExpressionPtr cells_;
  std::vector<Tensor> people_;
};

// One word of each column will do, since a rare collision only makes a count too low. Each has its
// own weight, so that (a, b) and (b, a) are two people.
Tensor people_of(const Tensor& words) {
  std::vector<std::int64_t> weights(words.shape()[1] / 2);
  std::iota(weights.begin(), weights.end(), 1);
  return matmul(slice(words, {.axis = 1, .step = 2}), constant(weights));
}

Table join_two(const Table& left, const Table& right, const JoinOptions& options) {
  std::vector<Spelling> spellings;
  spellings.reserve(options.on.size());
  for (const std::string& name : options.on)
    spellings.push_back(spelling_for({left[name], right[name]}));
  const Keys own = whole_key(left, options.on, spellings);
  const Keys other = whole_key(right, options.on, spellings);
  const Partners partners(own.words, other.words, other.present, std::int64_t{1} << text_key_bits);
  const auto joined = std::make_shared<const Joined>(
      Joined{partners, both(own.present, partners.found()).value(), people_of(own.words)});

  Rows same_places = *left.rows();
  same_places.relation = std::make_shared<Relation>(Relation{left.places()});
  RowsPtr rows = std::make_shared<Rows>(std::move(same_places));
  if (options.how == JoinKind::inner) rows = rows_where(rows, computed(joined->matched, {}));

  std::vector<Column> columns = left.all();
  const Table others = right.drop(options.on);
  for (const Column& column : others.all()) {
    if (left.contains(column.name())) {
      throw InputError(fmt::format("two of the tables have a column '{}'; rename or drop one",
                                   printable(column.name())));
    }
    columns.emplace_back(column.name(), rows, std::make_shared<Fetched>(joined, column.cells()));
  }
  return {rows, columns};
}

}  // namespace

Partners::Partners(const Tensor& left, const Tensor& right, const Mask& counted, std::int64_t limit)
    : left_(left),
      right_(set_apart(right, counted, limit)),
      found_(worth_keeping(join_rows(left_, right_, right_).present)) {}

Tensor Partners::fetch(const Tensor& x) const {
  return worth_keeping(join_rows(left_, right_, x).rows);
}

}  // namespace tables

Table join(const std::vector<Table>& tables, const JoinOptions& options) {
  if (tables.size() < 2 || options.on.empty())
    throw InputError("join takes two tables or more, and the columns to join them on");
  Table all = tables[0];
  for (std::size_t i = 1; i < tables.size(); ++i) all = tables::join_two(all, tables[i], options);
  return all;
}

}  // namespace mpc
