// Joins. The first table keeps its places, and each other is sorted together with it.
#include <fmt/format.h>

#include <algorithm>
#include <map>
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
Tensor set_apart(const Keys& keys) {
  if (!keys.present) return keys.words;
  const Tensor own =
      reshape(numbered_from(std::int64_t{1} << text_key_bits, keys.words.shape()[0]), {-1, 1});
  const Tensor first =
      where(reshape(*keys.present, {-1, 1}), slice(keys.words, {.axis = 1, .stop = 1}), own);
  return concat({first, slice(keys.words, {.axis = 1, .start = 1})}, {.axis = 1});
}

// Finds for each left place the right place that has its key.
class Partners {
 public:
  Partners(const Tensor& left, const Tensor& right)
      : left_(left),
        right_(right),
        found_(worth_keeping(join_rows(left_, right_, right_).present)) {}

  const Tensor& found() const { return found_; }
  /// For each left place, its partner's row of x, or zeros.
  Tensor fetch(const Tensor& x) const { return worth_keeping(join_rows(left_, right_, x).rows); }

 private:
  Tensor left_;
  Tensor right_;
  Tensor found_;
};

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

// Whether the places that do not count have keys of their own as they are.
bool lie_apart(const Table& table, const std::vector<std::string>& names,
               const std::vector<Spelling>& spellings) {
  const auto is_scanned = [&](const std::string& name) {
    return table[name].cells()->is_scanned();
  };
  return !table.rows()->kept && std::ranges::all_of(names, is_scanned) &&
         std::ranges::count(spellings, Spelling::whole_numbers) == 0;
}

// One table beside the first.
struct Joined {
  Partners partners;
  /// Bits: the left place has a whole key, and a partner.
  Tensor matched;
};

RoutePtr joined_route(const Partners& partners, const RoutePtr& route) {
  const auto move = [partners, route](std::span<const Tensor> blocks) {
    return partners.fetch(route->move(blocks));
  };
  return std::make_shared<Route>(Route{route->files, move, true});
}

class Fetched final : public Expression {
 public:
  Fetched(std::shared_ptr<const Joined> join, ExpressionPtr cells, std::optional<Origin> origin)
      : Expression(cells->type(), cells->depth() + 1, std::move(origin)),
        join_(std::move(join)),
        cells_(std::move(cells)) {}

  std::vector<Tensor> labels() const override { return cells_->labels(); }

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
};

// One word of each column will do, since a collision only makes a count too low. The weights are
// far apart, so that small numbers such as (8, 0) and (6, 1) do not collide.
Tensor people_of(const Tensor& words) {
  std::vector<std::int64_t> weights(words.shape()[1] / 2);
  for (std::int64_t i = 0; i < std::ssize(weights); ++i) weights[i] = 1 + i * (32'749 + 1021 * i);
  return matmul(slice(words, {.axis = 1, .step = 2}), constant(weights));
}

// A row without a key is another person, and so is one without a partner in the right table's
// joins.
Relation joined_relation(const Table& left, const Table& right, const JoinOptions& options,
                         const Keys& keys, const Joined& joined, bool is_first) {
  const Tensor apart = -numbered_from(1, left.places());
  const auto or_apart = [&](const Mask& mask, const Tensor& people) {
    return mask && options.how == JoinKind::left ? where(*mask, people, apart) : people;
  };
  Relation relation{.places = left.places(), .people = left.rows()->relation->people};
  relation.key_columns = left.rows()->relation->key_columns;
  for (const std::string& name : options.on) relation.key_columns.push_back(left[name].cells());
  if (is_first) relation.people.push_back(or_apart(keys.present, people_of(keys.words)));
  for (const Tensor& earlier : right.rows()->relation->people)
    relation.people.push_back(or_apart(joined.matched, joined.partners.fetch(earlier)));
  return relation;
}

std::optional<Relation::Key> key_in_one_file(const Table& left, const JoinOptions& options,
                                             const std::vector<Spelling>& spellings) {
  const Expression& cells = *left[options.on[0]].cells();
  const std::optional<Origin> origin = origin_among(*left.rows(), cells);
  if (options.how != JoinKind::inner || spellings.size() > 1 ||
      spellings[0] == Spelling::whole_numbers || !cells.is_scanned() || !origin) {
    return {};
  }
  return Relation::Key{*origin, spellings[0] == Spelling::canonical};
}

// Only the first of several tables on one key adds that key's people.
Table join_two(const Table& left, const Table& right, const JoinOptions& options, bool is_first) {
  std::vector<Spelling> spellings;
  spellings.reserve(options.on.size());
  for (const std::string& name : options.on)
    spellings.push_back(spelling_for({left[name], right[name]}));
  const bool inner = options.how == JoinKind::inner;
  Keys own = whole_key(left, options.on, spellings);
  // Every row that has matched has a whole key.
  if (inner && !is_first) own.present = left.rows()->kept;
  const Keys other = whole_key(right, options.on, spellings);
  const Partners partners(own.words,
                          lie_apart(right, options.on, spellings) ? other.words : set_apart(other));
  const auto joined =
      std::make_shared<const Joined>(Joined{partners, both(own.present, partners.found()).value()});

  Relation relation = joined_relation(left, right, options, own, *joined, is_first);
  if (relation.people.size() == 1)
    relation.key =
        is_first ? key_in_one_file(left, options, spellings) : left.rows()->relation->key;
  // One person's rows, with 7 and 7.0, may find different partners among texts.
  if (relation.key && relation.key->canonical && spellings[0] == Spelling::as_written)
    relation.key.reset();
  RowsPtr rows = rows_in(relation, *left.rows());
  if (inner) rows = rows_left(*rows, joined->matched);

  std::vector<Column> columns = left.all();
  const Table others = right.drop(options.on);
  std::map<RoutePtr, RoutePtr> routes;
  for (const Column& column : others.all()) {
    if (left.contains(column.name())) {
      throw InputError(fmt::format("two of the tables have a column '{}'; rename or drop one",
                                   printable(column.name())));
    }
    std::optional<Origin> origin =
        inner ? origin_among(*right.rows(), *column.cells()) : std::nullopt;
    if (origin) {
      RoutePtr& route = routes[origin->route];
      if (!route) route = joined_route(partners, origin->route);
      origin->route = route;
    }
    columns.emplace_back(column.name(), rows,
                         std::make_shared<Fetched>(joined, column.cells(), origin));
  }
  return {rows, columns};
}

}  // namespace

}  // namespace tables

Table join(const std::vector<Table>& tables, const JoinOptions& options) {
  if (tables.size() < 2 || options.on.empty())
    throw InputError("join takes two tables or more, and the columns to join them on");
  Table all = tables[0];
  for (std::size_t i = 1; i < tables.size(); ++i)
    all = tables::join_two(all, tables[i], options, i == 1);
  return all;
}

}  // namespace mpc
