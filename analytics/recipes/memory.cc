#include "analytics/recipes/memory.h"

#include <algorithm>

#include "analytics/disclosure_log.h"
#include "analytics/models/estimator.h"

// The factors are bytes. They are fitted to the peak resident memory of party processes, on tables
// that stress one term at a time; tests/analytics/memory_test.cc has the figures.
namespace mpc::analytics {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
// Only the data tells how many categories and classes there are. A run that needs more asks then.
constexpr std::int64_t usual_categories = 3;

// Beside what is in use there are plans and frames, the chunks in flight, and the freed blocks that
// a BufferPool keeps.
std::int64_t with_overhead(std::int64_t in_use) {
  return 40 * mebibyte + in_use + std::min(in_use, 16 * mebibyte) +
         std::min(in_use / 2, 128 * mebibyte);
}

// For each row.
std::int64_t join_memory(const Layout& layout) {
  return layout.joined ? 600 * std::ssize(layout.parts) : 0;
}

// The joint table while it is scaled, and each file's one-hot exponents.
std::int64_t table_memory(const Layout& layout, std::int64_t columns, std::int64_t per_row) {
  const std::int64_t per_cell = layout.stacked ? 230 : 200;
  std::int64_t bytes = layout.rows * (per_cell * columns + per_row + join_memory(layout));
  for (const Part& part : layout.parts) bytes += 16'000 * std::ssize(part.table.columns);
  return bytes;
}

// What is left of the table, one block of rows on its way through the layers, and the weights.
std::int64_t network_memory(const Schema& schema, std::int64_t rows, std::int64_t inputs,
                            std::int64_t outputs, std::int64_t per_weight) {
  std::int64_t width = inputs;
  std::int64_t weights = 0;
  std::int64_t units = 0;
  for (const std::int64_t next : schema.hidden) {
    weights += width * next;
    units += next;
    width = next;
  }
  weights += width * outputs;
  return rows * 100 * (inputs + outputs) +
         std::min(rows, block_rows) * (28 * units + 200 * outputs) + per_weight * weights;
}

}  // namespace

std::int64_t training_memory(const TrainingPlan& plan) {
  const Layout& layout = plan.layout;
  const std::int64_t columns = std::ssize(inputs_for(layout.dictionaries, layout.columns)) +
                               usual_categories * std::ssize(plan.undefined);
  const ModelTraits& traits = estimator_of(plan.schema.kind).traits;
  const std::int64_t table = table_memory(layout, columns, traits.row_bytes);
  // Whitening multiplies square matrices.
  if (traits.has_coefficients) return with_overhead(table + 900 * columns * columns);
  const std::int64_t outputs = plan.classes.most > 0 ? usual_categories : 1;
  return with_overhead(
      std::max(table, network_memory(plan.schema, layout.rows, columns, outputs, 150)));
}

// The columns of one file of a join stay where they are.
std::int64_t description_memory(const DescriptionPlan& plan) {
  const Layout& layout = plan.layout;
  const std::int64_t columns = plan.columns_at_once;
  std::int64_t moved = 0;
  for (const Part& part : layout.parts) {
    if (!layout.joined) break;
    moved = std::max(moved, std::ssize(layout.columns) - std::ssize(part.table.columns));
  }
  const std::int64_t joining = join_memory(layout) + 2400 * std::min(moved, columns);
  const std::int64_t sorting = plan.report.by ? 1350 * columns + 450 : 750 * columns + 100;
  const bool sorts_again = plan.report.statistics.median && (layout.joined || plan.report.by);
  return with_overhead(plan.records *
                       (std::max(joining, sorting) + (sorts_again ? 400 * columns : 0)));
}

std::int64_t prediction_memory(const Layout& layout, const Schema& schema) {
  const std::int64_t inputs = std::ssize(input_names(schema));
  const std::int64_t outputs = schema.classes.size() > 2 ? std::ssize(schema.classes) : 1;
  return with_overhead(std::max(table_memory(layout, inputs, 500),
                                network_memory(schema, layout.rows, inputs, outputs, 50)));
}

}  // namespace mpc::analytics
