#include "analytics/describe/description.h"

#include <algorithm>
#include <utility>

#include "analytics/describe/description_plan.h"
#include "analytics/describe/records.h"
#include "analytics/joint/people.h"
#include "analytics/recipes/outcomes.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/ops/builtin.h"
#include "tercet/compare.h"
#include "tercet/nn.h"
#include "tercet/relational.h"

// Owners share records of exact sums: one for each row, or for each group of their own rows. The
// parties match and total them, blank out what is too small, and open the rest to the caller. All
// of it is integer arithmetic.
namespace mpc::analytics {
namespace {

Tensor columns_from(const Tensor& x, std::int64_t start, std::int64_t count) {
  return slice(x, {.axis = 1, .start = start, .stop = start + count});
}

// Each sum has many forms in limbs, and the one that adding leaves would tell of its terms.
Tensor carried(const Tensor& limbs) {
  constexpr std::int64_t base = std::int64_t{1} << limb_bits;
  std::vector<Tensor> digits;
  Tensor next = columns_from(limbs, 0, 1);
  for (std::int64_t i = 1; i < limbs.shape()[1]; ++i) {
    const Tensor carry = wrapping(floor_divide(next, base));
    digits.push_back(next - carry * base);
    next = columns_from(limbs, i, 1) + carry;
  }
  digits.push_back(next);
  return concat(digits, {.axis = 1});
}

// Divides the records into groups by their codes, or takes them all for one. Each result is a
// matrix with a row for each of the `slots`.
class Division {
 public:
  Division() = default;
  explicit Division(const Grouping& by)
      : keys_(by.keys()),
        groups_(keys_),
        records_(by.codes.shape()[0]),
        slots_(std::min(by.slots, records_)) {}

  Tensor total(const Tensor& x) const {
    return wrapping(fitted(groups_ ? groups_->sum(x) : sum(x, {.axes = {0}})));
  }
  Tensor least(const Tensor& x) const { return fitted(groups_ ? groups_->min(x) : min(x)); }
  Tensor greatest(const Tensor& x) const { return fitted(groups_ ? groups_->max(x) : max(x)); }
  Tensor first(const Tensor& x) const { return fitted(groups_.value().first(x)); }
  /// For each record, its group's row of x.
  Tensor spread(const Tensor& x) const {
    const Tensor rest = broadcast_to(constant(0), {records_ - slots_, x.shape()[1]});
    return groups_.value().spread(concat({x, rest}));
  }

  /// The sum of the two middle rows of x, among the `counts` that come first by `order`.
  Tensor middles(const Tensor& x, const Tensor& order, const Tensor& counts) const {
    std::vector<SortKey> keys = keys_;
    keys.emplace_back(order);
    const Tensor sorted = sort_by(x, keys);
    const Tensor offsets = floor_divide(concat({counts - 1, counts}, {.axis = 1}), 2);
    const Tensor sizes = groups_ ? wrapping(fitted(groups_->count())) : constant(0);
    const Tensor starts = groups_ ? cumsum(sizes) - sizes : sizes;
    const Tensor positions = clip(reshape(starts + offsets, {-1}), 0, x.shape()[0] - 1);
    // Picking a few rows is cheaper than another sort.
    const Tensor numbers = cumsum(broadcast_to(constant(1), {x.shape()[0]})) - 1;
    const Tensor rows =
        groups_ ? join_rows(positions, numbers, sorted).rows : take(sorted, positions);
    return wrapping(sum(reshape(rows, {slots_, 2, -1}), {.axes = {1}}));
  }

 private:
  Tensor fitted(const Tensor& x) const {
    return reshape(groups_ ? slice(x, {.stop = slots_}) : x, {slots_, -1});
  }

  std::vector<SortKey> keys_;
  std::optional<Groups> groups_;
  std::int64_t records_ = 0;
  std::int64_t slots_ = 1;
};

Tensor counts_in(const Tensor& sums) { return slice(sums, {.axis = 1, .step = sums_words}); }

// Bits that say what has enough people to be opened.
struct Suppression {
  /// [slots]: the groups that are named.
  Tensor listed;
  /// [slots, columns]: those with enough values in the column, and those that are named too.
  Tensor common;
  Tensor shown;
  /// [1, columns]: the figures of the whole, beside those groups.
  Tensor safe;
};

// Without groups, the whole is the one slot.
Suppression suppression_in(const Records& records, std::int64_t least, const Division& division,
                           const std::vector<std::string>& columns, const Tensor& sums,
                           const Tensor& group_totals) {
  const Tensor counted = to_integer(counts_in(sums) > 0);
  const std::vector<Persons> persons = records.persons(columns, counted);
  const Tensor rows = records.grouping() ? records.grouping()->rows : columns_from(counted, 0, 1);
  Tensor members = division.total(wrapping(rows));
  Tensor valued = counts_in(group_totals);
  if (!persons.empty()) {
    const Tensor people = fewest(persons, [&](const Persons& own) {
      return division.total(concat({rows * own.first, own.valued}, {.axis = 1}));
    });
    members = columns_from(people, 0, 1);
    valued = slice(people, {.axis = 1, .start = 1});
  }
  const Tensor listed = members >= least;
  const Tensor common = valued >= least;
  if (!records.grouping()) return {listed, common, common, common};

  // The whole less the groups that are shown must not be of a few people either. If no group is
  // shown, that is the whole. One person may be in several groups.
  const Tensor shown = listed & common;
  const ReduceOptions down{.axes = {0}, .keepdims = true};
  const auto not_shown = [&](const Persons& own) {
    const Tensor unseen = counted * division.spread(to_integer(!shown));
    return sum(to_integer(Groups({own.numbers}).sum(unseen) > 0), down);
  };
  const Tensor hidden = std::ranges::all_of(persons, &Persons::in_one_group)
                            ? sum(wrapping(where(shown, 0, valued)), down)
                            : fewest(persons, not_shown);
  return {reshape(listed, {-1}), common, shown,
          (hidden >= least) | ((hidden == 0) & (sum(to_integer(shown), down) > 0))};
}

class Describer {
 public:
  Describer(const Records& records, const DescribeReport& report)
      : records_(&records), report_(&report) {
    if (const std::optional<Grouping>& by = records.grouping()) by_ = {*by, Division(*by)};
  }

  struct Words {
    /// For each column: a row for the whole, then one for each of the `labels`.
    Tensor figures;
    /// With groups: the text of each that is shown, and then zeros.
    std::optional<Tensor> labels{};
  };

  Words describe(const std::vector<std::string>& columns) const {
    const auto [min, max, median] = report_->statistics;
    const Tensor sums = records_->of(columns, ColumnForm::sums);
    const Tensor extremes =
        min || max || median ? records_->of(columns, ColumnForm::extremes) : sums;
    const Tensor totals = Division().total(sums);
    const Tensor group_totals = by_ ? by_->division.total(sums) : totals;
    const Division division = by_ ? by_->division : Division();
    const auto [listed, common, shown, safe] =
        suppression_in(*records_, report_->min_group, division, columns, sums, group_totals);

    std::vector<Tensor> rows;
    for (std::int64_t j = 0; j < std::ssize(columns); ++j) {
      const Tensor values = columns_from(sums, j * sums_words + 1, sum_limbs);
      const Tensor ends = columns_from(extremes, 2 * j, 2);
      const auto words_of = [&](const Division& parts, const Tensor& all_totals) {
        return words(parts, columns_from(all_totals, j * sums_words, sums_words), values, ends);
      };
      const Tensor whole = words_of(Division(), totals);
      if (!by_) {
        rows.push_back(where(columns_from(common, j, 1), whole, 0));
        continue;
      }
      const Tensor all = words_of(division, group_totals);
      std::vector<Tensor> pieces{columns_from(whole, 0, sums_words)};
      if (min || max || median)
        pieces.push_back(order_words_among(columns_from(common, j, 1), all, values, ends));
      rows.push_back(where(columns_from(safe, j, 1), concat(pieces, {.axis = 1}), 0));
      rows.push_back(filter(where(columns_from(shown, j, 1), all, 0), listed).rows);
    }
    if (!by_) return {concat(rows)};
    const Tensor texts = by_->labels(by_->division.first(by_->codes));
    return {concat(rows), filter(texts, listed).rows};
  }

 private:
  struct Divided : Grouping {
    Division division;
  };

  // What `read_figures` reads.
  Tensor words(const Division& division, const Tensor& totals, const Tensor& values,
               const Tensor& extremes) const {
    const Tensor counts = columns_from(totals, 0, 1);
    std::vector<Tensor> words{counts, carried(columns_from(totals, 1, sum_limbs)),
                              carried(columns_from(totals, 1 + sum_limbs, square_limbs))};
    const auto [min, max, median] = report_->statistics;
    if (min) words.push_back(division.least(column_of(extremes, 0)));
    if (max) words.push_back(division.greatest(column_of(extremes, 1)));
    if (median) words.push_back(carried(division.middles(values, column_of(extremes, 0), counts)));
    return concat(words, {.axis = 1});
  }

  // Each of these statistics is some row's own value, so the whole's are taken over the `common`
  // groups alone. The records that are in no group count as one. `groups` holds each one's `words`.
  Tensor order_words_among(const Tensor& common, const Tensor& groups, const Tensor& values,
                           const Tensor& extremes) const {
    const auto [min, max, median] = report_->statistics;
    const auto among = [&](std::int64_t word, std::int64_t otherwise) {
      return where(common, columns_from(groups, word, 1), otherwise);
    };
    const Tensor count = Division().total(among(0, 0));
    std::vector<Tensor> words;
    if (min) words.push_back(Division().least(among(sums_words, order_code(exact_limit))));
    if (max) {
      words.push_back(
          Division().greatest(among(sums_words + (min ? 1 : 0), order_code(-exact_limit))));
    }
    if (median) {
      const Tensor counted = reshape(by_->division.spread(to_integer(common)), {-1}) > 0;
      const Tensor order = where(counted, column_of(extremes, 0), order_code(exact_limit));
      words.push_back(carried(Division().middles(values, order, count)));
    }
    return where(count > 0, concat(words, {.axis = 1}), absent_word());
  }

  const Records* records_;
  const DescribeReport* report_;
  std::optional<Divided> by_;
};

}  // namespace

DescribeOutcome describe_records(DisclosureLog& disclosure_log, const Records& records,
                                 const DescribeReport& report, std::int64_t at_once,
                                 const ProgressListener& on_progress) {
  const Describer describer(records, report);
  DescribeOutcome outcome{.report = report};
  const std::vector<std::string>& columns = report.columns;
  const std::string figures = figures_output(report);
  const std::string groups = groups_output(report);
  for (std::int64_t done = 0; done < std::ssize(columns); done += at_once) {
    on_progress(
        {"describing", static_cast<double>(done + 1) / static_cast<double>(columns.size() + 1)});
    const std::int64_t end = std::min(done + at_once, std::ssize(columns));
    Program program("describe");
    const auto words = describer.describe({columns.begin() + done, columns.begin() + end});
    program.reveal(figures, words.figures, disclosure_log.to_caller());
    if (done == 0 && words.labels)
      program.reveal(groups, *words.labels, disclosure_log.to_caller());
    const Results results = disclosure_log.run(program);
    if (results.has(groups)) outcome.labels = results.at(groups).integers();
    if (!results.has(figures)) continue;
    std::ranges::copy(results.at(figures).integers(), std::back_inserter(outcome.words));
  }
  outcome.fixed_point = records.fixed_point();
  outcome.report.cost = disclosure_log.cost();
  outcome.report.learned = disclosure_log.disclosures();
  return outcome;
}

}  // namespace mpc::analytics
