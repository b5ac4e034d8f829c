#include "analytics/pooling.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "analytics/phrases.h"
#include "analytics/precision.h"
#include "tercet/compare.h"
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

// The input of a file, fed by its owner; none if its columns give a model nothing to read.
std::optional<Tensor> feed_block(Session& session, const Layout& layout, const Part& part,
                                 ColumnForm form, bool centered) {
  ColumnSource source = columns_in(layout, part, form);
  source.centered = centered;
  const std::int64_t width = std::ssize(inputs_for(layout, source.columns));
  if (width == 0) return std::nullopt;
  const std::string prefix = centered ? "centred " : "";
  return bounded_by_construction(
      form != ColumnForm::mantissas
          ? feed_part(session, part, prefix + "exponents", {width, exponent_count},
                      {.kind = Kind::integer}, source)
          : feed_part(session, part, prefix + "mantissas", {part.table.rows, width},
                      {.fraction_bits = fine_bits}, source));
}

// A column's scale depends on every owner's rows, so it is found on shares.
PooledTable stack(Ledger& ledger, const Layout& layout, const std::vector<Tensor>& sizes) {
  const Tensor size = largest(sizes);
  std::vector<Tensor> blocks;
  for (const Part& part : layout.parts) {
    const Tensor own =
        feed_block(ledger.session(), layout, part, ColumnForm::mantissas, false).value();
    blocks.push_back(align(own, sizes[blocks.size()], size));
  }
  return {.mantissas = ledger.store("aligned columns", concat(blocks), fine_bits),
          .exponents = decode(size),
          .column_norm = std::sqrt(static_cast<double>(blocks.size())),
          .sizes = sizes};
}

}  // namespace

PooledTable pool(Ledger& ledger, const Matching& matching, bool centered) {
  const Layout& layout = matching.layout();
  const auto feed = [&](const Part& part, ColumnForm form) {
    return feed_block(ledger.session(), layout, part, form, centered);
  };
  std::vector<Tensor> sizes;
  for (const Part& part : layout.parts) {
    if (const std::optional<Tensor> size = feed(part, ColumnForm::exponents))
      sizes.push_back(*size);
  }
  if (layout.stacked) return stack(ledger, layout, sizes);
  return {.mantissas =
              matching.combine([&](const Part& part) { return feed(part, ColumnForm::mantissas); }),
          .exponents = decode(concat(sizes)),
          .column_norm = matching.repeats() ? std::sqrt(static_cast<double>(matching.rows())) : 1,
          .sizes = sizes};
}

Columns select_columns(const PooledTable& table, const Layout& layout,
                       const std::vector<std::string>& names) {
  std::vector<std::int64_t> starts{0};
  for (const std::string& name : layout.columns) {
    starts.push_back(starts.back() + std::ssize(inputs_for(layout, {name})));
  }
  std::vector<std::int64_t> positions;
  for (const std::string& name : names) {
    const std::int64_t column = column_position(layout, name);
    for (std::int64_t i = starts[column]; i < starts[column + 1]; ++i) positions.push_back(i);
  }
  const Tensor chosen = constant(positions);
  return {transpose(take(transpose(table.mantissas), chosen)), take(table.exponents, chosen)};
}

Columns indicator_columns(const Tensor& bits) {
  const int exponent = std::ilogb(static_cast<double>(bits.shape()[0])) / 2 + 1;
  const Tensor ones = bounded_by_construction(to_real(bits, {.fraction_bits = fine_bits}));
  return {scale(ones, std::ldexp(1.0, -exponent)),
          broadcast_to(constant(exponent), {bits.shape()[1]})};
}

Columns side_by_side(const std::vector<Columns>& blocks) {
  std::vector<Tensor> mantissas;
  std::vector<Tensor> exponents;
  for (const Columns& block : blocks) {
    mantissas.push_back(block.mantissas);
    exponents.push_back(block.exponents);
  }
  return {concat(mantissas, {.axis = 1}), concat(exponents)};
}

std::vector<std::vector<std::string>> faint_warnings(Ledger& ledger, const Layout& layout,
                                                     const PooledTable& table) {
  // A constant column has the lowest exponent once centred.
  const auto is_faint = [](int varies, int is) { return varies > 0 && is - varies > faint_bits; };
  auto size = table.sizes.begin();
  std::vector<std::vector<std::string>> warnings(layout.parts.size());
  for (std::size_t k = 0; k < layout.parts.size(); ++k) {
    const Part& part = layout.parts[k];
    const std::optional<Tensor> spread =
        feed_block(ledger.session(), layout, part, ColumnForm::exponents, true);
    if (!spread) continue;
    Program check("faint columns");
    check.reveal(faint_output, look_up(*spread, *size++, is_faint), {.to = {part.owner}});
    const Results results = ledger.run(check);
    if (!results.has(faint_output)) continue;
    const Array faint = results.at(faint_output);
    const std::vector<std::string> names =
        inputs_for(layout, columns_in(layout, part, ColumnForm::exponents).columns);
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
