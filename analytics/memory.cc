#include "analytics/memory.h"

#include <algorithm>

#include "analytics/ledger.h"

// The factors are bytes. They come from the peak resident memory of party processes, on tables that
// stress one term at a time, and are rounded up to leave room for runs in the wide ring.
namespace mpc::analytics {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

// Beside what is in use there are plans and frames, and the freed blocks that a BufferPool keeps.
std::int64_t with_overhead(std::int64_t in_use) {
  return 64 * mebibyte + in_use + std::min(in_use, 512 * mebibyte);
}

std::int64_t join_memory(const Layout& layout) {
  return layout.joined ? 1200 * layout.rows * std::ssize(layout.parts) : 0;
}

// The joint table with what is computed from it, and each file's one-hot exponents.
std::int64_t table_memory(const Layout& layout, std::int64_t columns, std::int64_t per_cell) {
  std::int64_t bytes = layout.rows * (per_cell * columns + 400) + join_memory(layout);
  for (const Part& part : layout.parts) bytes += 16'000 * std::ssize(part.table.columns);
  return bytes;
}

// One block of rows on its way through the layers, and the weights.
std::int64_t network_memory(const Schema& schema, std::int64_t rows, std::int64_t outputs,
                            std::int64_t per_weight) {
  std::int64_t width = std::ssize(input_names(schema));
  std::int64_t weights = 0;
  std::int64_t units = 0;
  for (const std::int64_t next : schema.hidden) {
    weights += width * next;
    units += next;
    width = next;
  }
  weights += width * outputs;
  return std::min(rows, block_rows) * (300 * units + 800 * outputs) + per_weight * weights;
}

std::int64_t outputs_for(std::size_t classes) {
  return classes > 2 ? static_cast<std::int64_t>(classes) : 1;
}

}  // namespace

std::int64_t training_memory(const TrainingPlan& plan) {
  const Layout& layout = plan.layout;
  // Only the data tells how many categories there are. A run that needs more asks for it then.
  constexpr std::int64_t usual_categories = 10;
  const std::int64_t columns = std::ssize(inputs_for(layout, layout.columns)) +
                               usual_categories * std::ssize(plan.undefined);
  if (plan.schema.kind == ModelKind::mlp) {
    const std::int64_t outputs = outputs_for(plan.classes.most);
    const std::int64_t targets = 150 * layout.rows * outputs;
    return with_overhead(table_memory(layout, columns, 800) + targets +
                         network_memory(plan.schema, layout.rows, outputs, 800));
  }
  // Whitening and Newton's method multiply square matrices.
  return with_overhead(
      table_memory(layout, columns, plan.schema.kind == ModelKind::linear ? 500 : 800) +
      2500 * columns * columns);
}

std::int64_t description_memory(const DescriptionPlan& plan) {
  const bool sorts = plan.report.by || plan.report.statistics.median || plan.layout.joined;
  const std::int64_t per_record = (sorts ? 3000 : 1000) * plan.columns_at_once + 1000;
  return with_overhead(plan.records * per_record + join_memory(plan.layout));
}

std::int64_t prediction_memory(const Layout& layout, const Schema& schema) {
  const std::int64_t outputs = outputs_for(schema.classes.size());
  // Their recipient holds the scores as numbers and as text.
  const std::int64_t scores = 100 * layout.rows * outputs;
  return with_overhead(table_memory(layout, std::ssize(input_names(schema)), 900) + scores +
                       network_memory(schema, layout.rows, outputs, 200));
}

}  // namespace mpc::analytics
