#include "analytics/joint/pooling.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "analytics/models/long_numbers.h"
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

std::int64_t width_of(const Layout& layout, const Part& part) {
  return std::ssize(inputs_for(layout, columns_in(layout, part, ColumnForm::exponents).columns));
}

Tensor feed_exponents(Session& session, const Layout& layout, const Part& part) {
  return bounded_by_construction(
      feed_part(session, part, "exponents", {width_of(layout, part), exponent_count},
                {.kind = Kind::integer}, columns_in(layout, part, ColumnForm::exponents)));
}

// None if the file's columns give a model nothing to read.
std::optional<Tensor> feed_mantissas(Session& session, const Layout& layout, const Part& part) {
  const std::int64_t width = width_of(layout, part);
  if (width == 0) return std::nullopt;
  const bool one_word = part.table.first_format;
  const Tensor words = bounded_by_construction(feed_part(
      session, part, "mantissas", {part.table.rows, one_word ? width : 2 * width},
      {.fraction_bits = fine_bits},
      columns_in(layout, part, one_word ? ColumnForm::mantissas : ColumnForm::long_mantissas)));
  return one_word ? interleaved({shifted(words, high_word_shift), scale(words, 0)}) : words;
}

int shared_bits(const Part& part) {
  return fine_bits + (part.table.first_format ? 0 : high_word_shift + low_word_shift);
}

// A column's scale depends on every owner's rows, so it is found on shares.
PooledTable stack(DisclosureLog& disclosure_log, const Layout& layout) {
  std::vector<Tensor> sizes;
  int bits = shared_bits(layout.parts.front());
  for (const Part& part : layout.parts) {
    sizes.push_back(feed_exponents(disclosure_log.session(), layout, part));
    bits = std::min(bits, shared_bits(part));
  }
  const Tensor common = store_all(disclosure_log, "exponents", {decode(largest(sizes))}).front();
  std::vector<Tensor> blocks;
  for (const Part& part : layout.parts) {
    const Long own = long_rows(feed_mantissas(disclosure_log.session(), layout, part).value());
    blocks.push_back(interleaved(ColumnShifts(decode(sizes[blocks.size()]) - common)(own)));
  }
  return {.mantissas = disclosure_log.store("aligned columns", concat(blocks), fine_bits),
          .exponents = common - high_word_shift,
          .ulps = common - bits};
}

}  // namespace

PooledTable pool(DisclosureLog& disclosure_log, const Matching& matching) {
  const Layout& layout = matching.layout();
  if (layout.stacked) return stack(disclosure_log, layout);
  std::vector<Tensor> exponents;
  std::vector<Tensor> ulps;
  for (const Part& part : layout.parts) {
    if (width_of(layout, part) == 0) continue;
    exponents.push_back(decode(feed_exponents(disclosure_log.session(), layout, part)));
    ulps.push_back(exponents.back() - shared_bits(part));
  }
  return {.mantissas = matching.combine([&](const Part& part) {
            return feed_mantissas(disclosure_log.session(), layout, part);
          }),
          .exponents = concat(exponents) - high_word_shift,
          .ulps = concat(ulps)};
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
  const std::int64_t rows = table.mantissas.shape()[0];
  const Tensor by_column = transpose(reshape(table.mantissas, {rows, -1, 2}), {.axes = {1, 0, 2}});
  return {reshape(transpose(take(by_column, chosen), {.axes = {1, 0, 2}}), {rows, -1}),
          take(table.exponents, chosen), take(table.ulps, chosen)};
}

Columns indicator_columns(const Tensor& bits) {
  const Tensor ones = bounded_by_construction(to_real(bits, {.fraction_bits = fine_bits}));
  const Shape shape{bits.shape()[1]};
  return {interleaved({ones, scale(ones, 0)}), broadcast_to(constant(0), shape),
          broadcast_to(constant(-fine_bits - low_word_shift), shape)};
}

Columns side_by_side(const std::vector<Columns>& blocks) {
  const auto joined = [&](Tensor Columns::* member) {
    std::vector<Tensor> parts;
    parts.reserve(blocks.size());
    for (const Columns& block : blocks) parts.push_back(block.*member);
    return concat(parts, {.axis = -1});
  };
  return {joined(&Columns::mantissas), joined(&Columns::exponents), joined(&Columns::ulps)};
}

Columns take_rows(const Columns& columns, const std::vector<std::int64_t>& rows) {
  return {take(columns.mantissas, constant(rows)), columns.exponents, columns.ulps};
}

}  // namespace mpc::analytics
