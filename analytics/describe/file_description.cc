// `describe` on owners' files. An owner totals its own rows wherever no other file bears on them.
#include <algorithm>

#include "analytics/describe/description_plan.h"
#include "analytics/describe/records.h"
#include "analytics/disclosures.h"
#include "analytics/joint/categories.h"
#include "analytics/joint/matching.h"
#include "analytics/precision.h"
#include "mpc/io/columns/exact_sums.h"
#include "tercet/compare.h"
#include "tercet/relational.h"

namespace mpc::analytics {
namespace {

class FileRecords final : public Records {
 public:
  FileRecords(DisclosureLog& disclosure_log, const DescriptionPlan& plan)
      : session_(&disclosure_log.session()),
        plan_(&plan),
        matching_(disclosure_log, plan.layout),
        matched_(matching_.matched()) {
    if (plan.repeats) people_ = matching_.people(*session_);
    if (plan.report.by) divide_by(*plan.report.by);
  }

  // The joint table's records, of which the unmatched are as if all their cells were missing.
  Tensor of(const std::vector<std::string>& columns, ColumnForm form) const override {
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

  const std::optional<Grouping>& grouping() const override { return by_; }

  std::optional<Firsts> firsts(const std::vector<std::string>& columns,
                               const Tensor& sums) const override {
    if (!people_ && !matching_.repeats()) return std::nullopt;
    Firsts flags{people_ ? one_for_each_person(sums, {}) : matching_.firsts(*session_, columns)};
    if (by_) {
      flags.in_groups = people_ ? one_for_each_person(sums, {by_->hashes})
                                : matching_.firsts(*session_, columns, plan_->report.by);
    }
    return flags;
  }

 private:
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
      const Tensor present = slice(keys, {.axis = 1, .start = 2}) > 0;
      const Tensor grouped = matched_ ? present & *matched_ : present;
      hashes = where(grouped, slice(keys, {.axis = 1, .stop = 2}), 0);
      rows = to_integer(grouped);
    }
    // A text may be in the slots of several files, so the keys are not distinct.
    by_ = {hashes, slots.hashes.shape()[0], rows, [slots](const Tensor& groups) {
             return apply(ops::join_rows(), {groups, slots.hashes, slots.texts});
           }};
  }

  // As `Matching::firsts`, but on shares, since one key may be in several of the stacked files.
  Tensor one_for_each_person(const Tensor& sums, std::vector<Tensor> keys) const {
    keys.push_back(reshape(people_.value(), {-1, 1}));
    std::vector<Tensor> flags{last_of_each(keys)};
    for (std::int64_t word = 0; word < sums.shape()[1]; word += sums_words) {
      keys.push_back(slice(sums, {.axis = 1, .start = word, .stop = word + 1}));
      flags.push_back(last_of_each(keys));
      keys.pop_back();
    }
    return concat(flags, {.axis = 1});
  }

  Session* session_;
  const DescriptionPlan* plan_;
  Matching matching_;
  std::optional<Tensor> matched_;
  std::optional<Tensor> people_;
  std::optional<Grouping> by_;
};

bool keys_repeat(DisclosureLog& disclosure_log, const Layout& layout) {
  const std::optional<Tensor> people =
      Matching(disclosure_log, layout).people(disclosure_log.session());
  if (!people) return false;
  const Tensor repeat = sum(to_integer(Groups({*people}).present())) < layout.rows;
  const Program check = Program("keys").reveal(any_repeat_output, repeat, to_everyone());
  return disclosure_log.run(check).at(any_repeat_output).item() != 0;
}

}  // namespace

DescribeOutcome run_description(DisclosureLog& disclosure_log, const DescribeOptions& options) {
  options.on_progress({"reading", 0});
  const Selection selection = selection_of(options);
  DescriptionPlan plan = plan_description(
      options,
      lay_out(disclosure_log.session(), options.files, options.owners, selection, options.formats));
  if (plan.counts_keys && keys_repeat(disclosure_log, plan.layout)) {
    plan = plan_description(options, plan.layout, /*repeats=*/true);
  }
  return run_description(disclosure_log, plan, options.on_progress);
}

DescribeOutcome run_description(DisclosureLog& disclosure_log, const DescriptionPlan& plan,
                                const ProgressListener& on_progress) {
  disclosure_log.note_public(layout_fact);
  (plan.totalled ? require_no_forgotten_key : require_rows_line_up)(disclosure_log, plan.layout);
  return describe_records(disclosure_log, FileRecords(disclosure_log, plan), plan.report,
                          plan.columns_at_once, on_progress);
}

DescribeReport describe_tables(Session& session, const DescribeOptions& options) {
  DisclosureLog disclosure_log(session);
  return report_of(run_description(disclosure_log, options));
}

}  // namespace mpc::analytics
