#include "analytics/pooling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "analytics/phrases.h"
#include "analytics/precision.h"
#include "mpc/runtime/session_tables.h"
#include "tercet/nn.h"
#include "tercet/ops.h"
#include "tercet/sources.h"

// Exponents are one-hot rows of `exponent_count` integers, so any function of one is a product with
// a public table, and no comparison is needed.
namespace mpc::analytics {
namespace {

// The public integer matrix with entry(i, j) for each pair of exponent positions.
Tensor exponent_table(const std::function<std::int64_t(int, int)>& entry) {
  std::vector<std::int64_t> entries;
  for (int i = 0; i < exponent_count; ++i) {
    for (int j = 0; j < exponent_count; ++j) entries.push_back(entry(i, j));
  }
  return constant(Array({exponent_count, exponent_count}, std::move(entries)));
}

// For each column, entry(its position in `left`, its position in `right`).
Tensor look_up(const Tensor& left, const Tensor& right,
               const std::function<std::int64_t(int, int)>& entry) {
  return sum(matmul(left, exponent_table(entry)) * right, {.axes = {1}});
}

Tensor decode(const Tensor& one_hot) {
  std::vector<std::int64_t> exponents(exponent_count);
  std::iota(exponents.begin(), exponents.end(), lowest_exponent);
  return matmul(one_hot, constant(exponents));
}

// Each column's largest exponent. All are at most j where the product of "at most j" flags is 1,
// and the largest is where that product steps from 0 to 1.
Tensor largest(const std::vector<Tensor>& one_hots) {
  const Tensor at_most = exponent_table([](int i, int j) { return i <= j ? 1 : 0; });
  Tensor all_at_most = matmul(one_hots.front(), at_most);
  for (std::size_t k = 1; k < one_hots.size(); ++k) {
    all_at_most = all_at_most * matmul(one_hots[k], at_most);
  }
  return matmul(all_at_most, exponent_table([](int i, int j) {
                  return (i == j ? 1 : 0) - (i + 1 == j ? 1 : 0);
                }));
}

// mantissas * 2^(own - common), by integer factors. A word has room for a factor of only 20 bits,
// so it takes two to cover `fine_bits`; past that nothing is left.
Tensor align(Tensor mantissas, const Tensor& own, const Tensor& common) {
  constexpr int factor_bits = 20;
  for (int shifted = 0; shifted < fine_bits; shifted += factor_bits) {
    const Tensor factor = look_up(own, common, [=](int from, int to) -> std::int64_t {
      if (to - from > fine_bits) return 0;
      return std::int64_t{1} << (factor_bits - std::clamp(to - from - shifted, 0, factor_bits));
    });
    mantissas = scale(mantissas * factor, std::ldexp(1.0, -factor_bits));
  }
  return mantissas;
}

// One input for each file, fed by its owner.
std::vector<Tensor> feed_parts(Session& session, const Layout& layout, ColumnForm form,
                               bool centered) {
  const bool exponents = form == ColumnForm::exponents;
  std::vector<Tensor> inputs;
  for (const Part& part : layout.parts) {
    const std::string name = fmt::format("file {}/{}{}", inputs.size(), centered ? "centred " : "",
                                         exponents ? "exponents" : "mantissas");
    const std::int64_t columns = std::ssize(part.table.columns);
    inputs.push_back(exponents ? input(name, {columns, exponent_count},
                                       {.owner = part.owner, .kind = Kind::integer})
                               : input(name, {part.table.rows, columns},
                                       {.owner = part.owner, .fraction_bits = fine_bits}));
    feed_columns(session, inputs.back(),
                 {.path = part.path,
                  .columns = layout.stacked ? layout.columns : part.table.columns,
                  .form = form,
                  .centered = centered,
                  .format = part.format});
    inputs.back() = bounded_by_construction(inputs.back());
  }
  return inputs;
}

// A column's scale depends on every owner's rows, so it is found on shares.
PooledTable stack(Ledger& ledger, std::vector<Tensor> blocks, const std::vector<Tensor>& sizes) {
  const Tensor size = largest(sizes);
  for (std::size_t k = 0; k < blocks.size(); ++k) blocks[k] = align(blocks[k], sizes[k], size);
  return {.mantissas = ledger.store("aligned columns", concat(blocks), fine_bits),
          .exponents = decode(size),
          .column_norm = std::sqrt(static_cast<double>(blocks.size())),
          .sizes = sizes};
}

}  // namespace

PooledTable pool(Ledger& ledger, const Layout& layout, bool centered) {
  ledger.note_public(cells_fact);
  const std::vector<Tensor> blocks =
      feed_parts(ledger.session(), layout, ColumnForm::mantissas, centered);
  const std::vector<Tensor> sizes =
      feed_parts(ledger.session(), layout, ColumnForm::exponents, centered);
  if (layout.stacked) return stack(ledger, blocks, sizes);
  return {
      .mantissas = concat(blocks, {.axis = 1}), .exponents = decode(concat(sizes)), .sizes = sizes};
}

Columns select_columns(const PooledTable& table, const std::vector<std::int64_t>& positions) {
  const Tensor chosen = constant(positions);
  return {transpose(take(transpose(table.mantissas), chosen)), take(table.exponents, chosen)};
}

std::vector<std::vector<std::string>> faint_warnings(Ledger& ledger, const Layout& layout,
                                                     const PooledTable& table) {
  // A constant column has the lowest exponent once centred.
  const auto is_faint = [](int varies, int is) { return varies > 0 && is - varies > faint_bits; };
  const std::vector<Tensor> spreads =
      feed_parts(ledger.session(), layout, ColumnForm::exponents, true);
  std::vector<std::vector<std::string>> warnings(layout.parts.size());
  for (std::size_t k = 0; k < layout.parts.size(); ++k) {
    const Part& part = layout.parts[k];
    Program check("faint columns");
    check.reveal(faint_output, look_up(spreads[k], table.sizes[k], is_faint), {.to = {part.owner}});
    const Results results = ledger.run(check);
    if (!results.has(faint_output)) continue;
    const Array faint = results.at(faint_output);
    const std::vector<std::string>& names = layout.stacked ? layout.columns : part.table.columns;
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (faint.integers()[column] == 0) continue;
      warnings[k].push_back(fmt::format(
          "{}, column '{}' varies by less than about {:.0e} of its size, so the fit may miss it; "
          "subtract one constant from it in every file",
          part.path, names[column], std::ldexp(1.0, -faint_bits)));
    }
  }
  return warnings;
}

}  // namespace mpc::analytics
