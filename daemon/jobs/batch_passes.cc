#include "daemon/jobs/batch_passes.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "mpc/engine/batch_order.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/op_def.h"
#include "mpc/ops/random/draws.h"

namespace mpc::daemon {
namespace {

// Their orders are outside the memory budget.
constexpr std::size_t most_passes = 16;

}  // namespace

bool BatchPasses::Pass::advances_by(const std::string& input, std::span<const std::int64_t> batch) {
  if (!unused.empty() || next + std::ssize(batch) > rows) return false;
  for (std::int64_t i = 0; i < std::ssize(batch); ++i) {
    if (batch[i] != (order.empty() ? next + i : order[next + i])) return false;
  }
  next += std::ssize(batch);
  unused = input;
  return true;
}

void BatchPasses::note(const Graph& graph, const RunReport& report) {
  for (auto& [name, pass] : passes_) {
    if (std::ranges::count(graph.inputs(), pass.unused, &Tensor::name) > 0) pass.unused.clear();
  }
  if (graph.program().name() != batch_order_program) return;
  for (const Output& output : graph.program().outputs()) {
    const Node& node = *output.value.node();
    if (node.op->source == Source::coin && draw_of(node) == 0 &&
        report.opened.contains(output.name))
      drawn_ = Pass{batch_order(report.opened.at(output.name).values()), node.type.shape.size()};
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
    return static_cast<double>(pass.rows) == type.bounds.high() + 1 &&
           pass.advances_by(feed.name, rows);
  };
  const auto begins = [&](Pass& pass) {
    if (!continues(pass)) return false;
    if (passes_.size() == most_passes) passes_.erase(std::prev(passes_.end()));
    passes_.insert_or_assign(feed.name, std::exchange(pass, {}));
    return true;
  };
  if (begins(drawn_)) return true;
  for (auto& [name, pass] : passes_) {
    // A short last batch has a name of its own.
    if ((name == feed.name || pass.next + std::ssize(rows) == pass.rows) && continues(pass))
      return true;
  }
  Pass in_order{{}, static_cast<std::int64_t>(std::clamp(type.bounds.high() + 1, 0.0, 0x1p40))};
  return begins(in_order);
}

}  // namespace mpc::daemon
