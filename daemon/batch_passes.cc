#include "daemon/batch_passes.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "mpc/graph/op_def.h"
#include "mpc/ops/draws.h"
#include "mpc/runtime/batch_order.h"
#include "mpc/runtime/inputs.h"

namespace mpc::daemon {
namespace {

// Their orders are outside the memory budget.
constexpr std::size_t most_passes = 16;

}  // namespace

void BatchPasses::note(const Graph& graph, const RunReport& report) {
  if (graph.program().name() != batch_order_program) return;
  for (const Output& output : graph.program().outputs()) {
    const Node& node = *output.value.node();
    if (node.op->source == Source::coin && draw_of(node) == 0 &&
        report.opened.contains(output.name))
      drawn_ = Pass{batch_order(report.opened.at(output.name).values())};
  }
}

bool BatchPasses::is_batch(const Feed& feed) {
  const Type& type = feed.type;
  if (!feed.name.starts_with(batch_rows_prefix) || type.kind != Kind::integer ||
      type.shape.size() == 0) {
    return false;
  }
  const Array values = checked_values(feed);
  const std::span<const std::int64_t> rows = values.integers();
  const auto continues = [&](Pass& pass) {
    const std::span<const std::int64_t> rest = std::span(pass.order).subspan(pass.next);
    if (static_cast<double>(pass.order.size()) != type.bounds.high() + 1 ||
        !std::ranges::equal(rows, rest.first(std::min(rows.size(), rest.size())))) {
      return false;
    }
    pass.next += rows.size();
    return true;
  };
  if (drawn_ && continues(*drawn_)) {
    if (passes_.size() == most_passes) passes_.erase(std::prev(passes_.end()));
    passes_.insert_or_assign(feed.name, *std::exchange(drawn_, std::nullopt));
    return true;
  }
  if (passes_.contains(feed.name) && continues(passes_.at(feed.name))) return true;
  // A short last batch has a name of its own.
  for (auto& [name, pass] : passes_) {
    if (pass.next + rows.size() == pass.order.size() && continues(pass)) return true;
  }
  const auto skips = [](std::int64_t row, std::int64_t next) {
    return next <= row || next - 1 != row;
  };
  return std::ranges::adjacent_find(rows, skips) == rows.end() &&
         (rows.front() % std::ssize(rows) == 0 ||
          static_cast<double>(rows.back()) == type.bounds.high());
}

}  // namespace mpc::daemon
