// The command's `describe`: its files as a table.
#include "analytics/describe/description_plan.h"
#include "analytics/describe/records.h"
#include "analytics/disclosures.h"
#include "analytics/joint/joint_table.h"
#include "analytics/joint/pairing.h"
#include "tables/plan/plan.h"
#include "tercet/compare.h"
#include "tercet/relational.h"

namespace mpc::analytics {
namespace {

bool keys_repeat(DisclosureLog& disclosure_log, const Layout& layout) {
  const std::vector<Tensor> people = joint_table(disclosure_log, layout).rows()->relation->people;
  if (people.empty()) return false;
  const Tensor repeat = sum(to_integer(Groups({people[0]}).present())) < layout.rows;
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
  const Table table = joint_table(
      disclosure_log, plan.layout,
      {.counts_keys = plan.repeats, .by = plan.report.by, .most_categories = max_groups});
  return describe_records(disclosure_log, Records(disclosure_log.session(), table, plan.report),
                          plan.report, plan.columns_at_once, on_progress);
}

DescribeReport describe_tables(Session& session, const DescribeOptions& options) {
  DisclosureLog disclosure_log(session);
  return report_of(run_description(disclosure_log, options));
}

}  // namespace mpc::analytics
