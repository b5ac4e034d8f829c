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

using tables::OwnersTable;
using Names = std::vector<std::string>;

int shared_bits(const OwnersTable& file) {
  return fine_bits + (file.info().first_format ? 0 : high_word_shift + low_word_shift);
}

Columns pool_by_route(DisclosureLog& disclosure_log, const tables::OwnersColumns& columns,
                      const std::vector<Categories>& dictionaries, std::int64_t width) {
  const std::vector<Tensor> sizes = columns.blocks([&](const OwnersTable& file, const Names& own) {
    return bounded_by_construction(
        file.share("exponents", {width, exponent_count}, {.kind = Kind::integer},
                   {.columns = own, .form = ColumnForm::exponents, .dictionaries = dictionaries}));
  });
  const auto mantissas = [&](const OwnersTable& file, const Names& own) {
    const bool one_word = file.info().first_format;
    const Tensor words = bounded_by_construction(file.share(
        "mantissas", {file.rows(), one_word ? width : 2 * width}, {.fraction_bits = fine_bits},
        {.columns = own,
         .form = one_word ? ColumnForm::mantissas : ColumnForm::long_mantissas,
         .dictionaries = dictionaries}));
    return one_word ? interleaved({shifted(words, high_word_shift), scale(words, 0)}) : words;
  };
  int bits = shared_bits(*columns.route->files.front());
  for (const auto& file : columns.route->files) bits = std::min(bits, shared_bits(*file));
  if (sizes.size() == 1) {
    const Tensor exponents = decode(sizes.front());
    return {columns.gather(mantissas), exponents - high_word_shift, exponents - bits};
  }

  // A column's scale depends on every owner's rows, so it is found on shares.
  const Tensor common = store_all(disclosure_log, "exponents", {decode(largest(sizes))}).front();
  auto size = sizes.begin();
  const Tensor aligned = columns.gather([&](const OwnersTable& file, const Names& own) {
    return interleaved(ColumnShifts(decode(*size++) - common)(long_rows(mantissas(file, own))));
  });
  // A join is left to the one run that takes all the table's rows through it.
  return {
      columns.route->joins ? aligned : disclosure_log.store("aligned columns", aligned, fine_bits),
      common - high_word_shift, common - bits};
}

}  // namespace

std::vector<Categories> dictionaries_of(const tables::OwnersColumns& columns,
                                        const Dictionaries& dictionaries) {
  std::vector<Categories> each;
  each.reserve(columns.names.size());
  for (const std::string& name : columns.names) each.push_back(categories_in(dictionaries, name));
  return each;
}

std::optional<Columns> pool(DisclosureLog& disclosure_log,
                            const std::vector<tables::OwnersColumns>& all,
                            const Dictionaries& dictionaries) {
  std::vector<Columns> blocks;
  for (const tables::OwnersColumns& columns : all) {
    const std::int64_t width = std::ssize(inputs_for(dictionaries, columns.names));
    if (width == 0) continue;
    blocks.push_back(
        pool_by_route(disclosure_log, columns, dictionaries_of(columns, dictionaries), width));
  }
  return blocks.empty() ? std::nullopt : std::optional(side_by_side(blocks));
}

Columns take_columns(const Columns& columns, const std::vector<std::int64_t>& positions) {
  const Tensor chosen = constant(positions);
  const std::int64_t rows = columns.mantissas.shape()[0];
  const Tensor by_column =
      transpose(reshape(columns.mantissas, {rows, -1, 2}), {.axes = {1, 0, 2}});
  return {reshape(transpose(take(by_column, chosen), {.axes = {1, 0, 2}}), {rows, -1}),
          take(columns.exponents, chosen), take(columns.ulps, chosen)};
}

Columns indicator_columns(const Tensor& bits) {
  const Tensor ones = bounded_by_construction(to_real(bits, {.fraction_bits = fine_bits}));
  const Shape shape{bits.shape()[1]};
  return {interleaved({ones, scale(ones, 0)}), broadcast_to(constant(0), shape),
          broadcast_to(constant(-fine_bits - low_word_shift), shape)};
}

Columns side_by_side(const std::vector<Columns>& blocks) {
  if (blocks.size() == 1) return blocks.front();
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
