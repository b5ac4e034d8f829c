#include "analytics/description.h"

#include <algorithm>
#include <utility>

#include "analytics/categories.h"
#include "analytics/description_plan.h"
#include "analytics/matching.h"
#include "analytics/outcomes.h"
#include "analytics/phrases.h"
#include "analytics/precision.h"
#include "mpc/io/exact_sums.h"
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

// Divides the records into groups by their hashes, or takes them all for one. Each result is a
// matrix with a row for each of the `slots`.
class Division {
 public:
  Division() = default;
  Division(const Tensor& hashes, std::int64_t slots)
      : keys_{column_of(hashes, 0), column_of(hashes, 1)},
        groups_(keys_),
        slots_(std::min(slots, hashes.shape()[0])) {}

  Tensor total(const Tensor& x) const {
    return wrapping(fitted(groups_ ? groups_->sum(x) : sum(x, {.axes = {0}})));
  }
  Tensor least(const Tensor& x) const { return fitted(groups_ ? groups_->min(x) : min(x)); }
  Tensor greatest(const Tensor& x) const { return fitted(groups_ ? groups_->max(x) : max(x)); }
  Tensor first(const Tensor& x) const { return fitted(groups_.value().first(x)); }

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
  std::int64_t slots_ = 1;
};

class Describer {
 public:
  Describer(Ledger& ledger, const DescriptionPlan& plan)
      : session_(&ledger.session()),
        plan_(&plan),
        matching_(ledger, plan.layout),
        matched_(matching_.matched()) {
    if (matching_.repeats()) {
      firsts_ = concat(
          {matching_.firsts(*session_), matching_.firsts(*session_, plan.report.by.value_or(""))},
          {.axis = 1});
    }
    if (plan.report.by) divide_by(*plan.report.by);
  }

  /// The text of each group that is shown, and then zeros.
  Tensor labels() const {
    const Grouping& by = by_.value();
    // A text may be in the slots of several files, so the keys are not distinct.
    const Tensor texts =
        apply(ops::join_rows(), {by.division.first(by.hashes), by.slots.hashes, by.slots.texts});
    return filter(texts, reshape(by.shown, {-1})).rows;
  }

  /// For each column: a row of words for the whole, then one for each of the `labels`.
  Tensor figures(const std::vector<std::string>& columns) const {
    const auto [min, max, median] = plan_->report.statistics;
    const Tensor sums = records(columns, ColumnForm::sums);
    const Tensor extremes = min || max || median ? records(columns, ColumnForm::extremes) : sums;
    const Tensor totals = Division().total(sums);
    const Tensor group_totals = by_ ? by_->division.total(sums) : totals;
    const std::int64_t least = plan_->report.min_group;

    std::vector<Tensor> rows;
    for (std::int64_t j = 0; j < std::ssize(columns); ++j) {
      const auto words_of = [&](const Division& division, const Tensor& all_totals) {
        return words(division, columns_from(all_totals, j * sums_words, sums_words),
                     columns_from(sums, j * sums_words + 1, sum_limbs),
                     columns_from(extremes, 2 * j, 2));
      };
      // How many values there are for the purposes of the whole, and of each group.
      const auto sizes_of = [&](const Division& division, const Tensor& words) {
        if (!matching_.repeats(columns[j])) {
          return broadcast_to(columns_from(words, 0, 1), {words.shape()[0], 2});
        }
        return division.total(wrapping(columns_from(sums, j * sums_words, 1)) * firsts_.value());
      };
      const Tensor whole = words_of(Division(), totals);
      const Tensor size = columns_from(sizes_of(Division(), whole), 0, 1);
      if (!by_) {
        rows.push_back(where(size >= least, whole, 0));
        continue;
      }
      const Tensor all = words_of(by_->division, group_totals);
      const Tensor sizes = sizes_of(by_->division, all);
      const Tensor shown = by_->shown & (columns_from(sizes, 1, 1) >= least);
      const Tensor groups = where(shown, all, 0);
      // The whole less the groups that are shown must not be a small group either.
      const auto hidden = [&](const Tensor& x) {
        return sum(wrapping(where(shown, 0, columns_from(x, 0, 1))));
      };
      rows.push_back(
          where((size >= least) & ((hidden(all) == 0) | (hidden(sizes) >= least)), whole, 0));
      rows.push_back(filter(groups, reshape(by_->shown, {-1})).rows);
    }
    return concat(rows);
  }

 private:
  struct Grouping {
    CategorySlots slots;
    // Zeros for the records that are in no group.
    Tensor hashes;
    Division division;
    Tensor shown;
  };

  void divide_by(const std::string& column) {
    const CategorySlots slots = feed_categories(*session_, plan_->layout, column, max_groups);
    Tensor hashes = slots.hashes;
    Tensor rows = slots.rows;
    if (!plan_->totalled) {
      const Tensor keys = matching_.combine([&](const Part& part) -> std::optional<Tensor> {
        if (!has_column(part, column)) return std::nullopt;
        const Keys own = feed_keys(*session_, part, column);
        return concat({own.hashes, to_integer(own.present)}, {.axis = 1});
      });
      const Tensor present = columns_from(keys, 2, 1) > 0;
      const Tensor grouped = matched_ ? present & *matched_ : present;
      hashes = where(grouped, columns_from(keys, 0, 2), 0);
      rows = to_integer(grouped);
    }
    if (matching_.repeats(column)) rows = rows * columns_from(firsts_.value(), 0, 1);
    const Division division(hashes, slots.hashes.shape()[0]);
    by_ = {slots, hashes, division, division.total(wrapping(rows)) >= plan_->report.min_group};
  }

  // The joint table's records, of which the unmatched are as if all their cells were missing.
  Tensor records(const std::vector<std::string>& columns, ColumnForm form) const {
    const bool sums = form == ColumnForm::sums;
    const Tensor all = matching_.combine([&](const Part& part) -> std::optional<Tensor> {
      ColumnSource source{.columns = columns, .form = form};
      std::erase_if(source.columns, [&](const auto& name) { return !has_column(part, name); });
      if (source.columns.empty()) return std::nullopt;
      std::int64_t count = part.table.rows;
      if (plan_->totalled) {
        source.total_by = plan_->report.by.value_or("");
        count = by_ ? slots_of(part, max_groups) : 1;
      }
      return feed_part(*session_, part, sums ? "sums" : "extremes",
                       {count, std::ssize(source.columns) * (sums ? sums_words : 2)},
                       {.bounds = sums ? limb_bounds() : Bounds(), .kind = Kind::integer}, source);
    });
    if (!matched_) return all;
    if (sums) return where(*matched_, all, 0);
    std::vector<std::int64_t> none;
    while (std::ssize(none) < all.shape()[1]) {
      none.insert(none.end(), {order_code(exact_limit), order_code(-exact_limit)});
    }
    return where(*matched_, all, constant(none));
  }

  // What `read_figures` reads.
  Tensor words(const Division& division, const Tensor& totals, const Tensor& values,
               const Tensor& extremes) const {
    const Tensor counts = columns_from(totals, 0, 1);
    std::vector<Tensor> words{counts, carried(columns_from(totals, 1, sum_limbs)),
                              carried(columns_from(totals, 1 + sum_limbs, square_limbs))};
    const auto [min, max, median] = plan_->report.statistics;
    if (min) words.push_back(division.least(column_of(extremes, 0)));
    if (max) words.push_back(division.greatest(column_of(extremes, 1)));
    if (median) words.push_back(carried(division.middles(values, column_of(extremes, 0), counts)));
    return concat(words, {.axis = 1});
  }

  Session* session_;
  const DescriptionPlan* plan_;
  Matching matching_;
  std::optional<Tensor> matched_;
  // Of a join with repeats, for each record: whether it is the first of its key, and the same
  // within its group. A value that the join copies counts once towards the least group size.
  std::optional<Tensor> firsts_;
  std::optional<Grouping> by_;
};

}  // namespace

DescribeOutcome run_description(Ledger& ledger, const DescribeOptions& options) {
  options.on_progress({"reading", 0});
  const Selection selection = selection_of(options);
  const DescriptionPlan plan = plan_description(
      options,
      lay_out(ledger.session(), options.files, options.owners, selection, options.formats));
  return run_description(ledger, plan, options.on_progress);
}

DescribeOutcome run_description(Ledger& ledger, const DescriptionPlan& plan,
                                const ProgressListener& on_progress) {
  ledger.note_public(layout_fact);
  if (!plan.totalled) require_rows_line_up(ledger, plan.layout);
  const Describer describer(ledger, plan);

  DescribeOutcome outcome{.report = plan.report};
  const std::vector<std::string>& columns = plan.report.columns;
  const std::string figures = figures_output(plan.report);
  const std::string groups = groups_output(plan.report);
  for (std::int64_t done = 0; done < std::ssize(columns); done += plan.columns_at_once) {
    on_progress(
        {"describing", static_cast<double>(done + 1) / static_cast<double>(columns.size() + 1)});
    const std::int64_t end = std::min(done + plan.columns_at_once, std::ssize(columns));
    Program program("describe");
    program.reveal(figures, describer.figures({columns.begin() + done, columns.begin() + end}));
    if (done == 0 && plan.report.by) program.reveal(groups, describer.labels());
    const Results results = ledger.run(program);
    if (results.has(groups)) outcome.labels = results.at(groups).integers();
    if (!results.has(figures)) continue;
    std::ranges::copy(results.at(figures).integers(), std::back_inserter(outcome.words));
  }
  outcome.report.cost = ledger.cost();
  outcome.report.learned = ledger.disclosures();
  return outcome;
}

DescribeReport describe_tables(Session& session, const DescribeOptions& options) {
  Ledger ledger(session);
  return report_of(run_description(ledger, options));
}

}  // namespace mpc::analytics
