#include "analytics/flat_columns.h"

#include <fmt/format.h>

#include <cmath>

#include "analytics/precision.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::analytics {

// A bit for each input, then for the label if it is a quantity, then for each baseline category.
std::vector<double> find_flat_columns(Ledger& ledger, const TrainingData& data) {
  const Tensor& features = data.features.mantissas;
  const Tensor x = data.classes ? features : concat({features, data.label.mantissas}, {.axis = 1});
  const std::int64_t rows = x.shape()[0];
  const Tensor means = ledger.store("flat/means", mean(x, {.axes = {0}}), fine_bits);
  const double least =
      std::ldexp(data.column_norm / std::sqrt(static_cast<double>(rows)), -faint_bits);
  std::vector<Tensor> bits{mean(abs(x - means), {.axes = {0}}) < least};

  std::int64_t start = 0;
  for (const Column& feature : data.schema.features) {
    const std::int64_t stop = start + std::ssize(inputs_for(feature.name, feature.categories));
    if (feature.categories.size() > 1) {
      const Tensor others = slice(features, {.axis = 1, .start = start, .stop = stop}) > 0;
      bits.push_back(reshape(sum(to_integer(others)) == rows, {1}));
    }
    start = stop;
  }
  const Results results = ledger.run(Program("flat columns").reveal(flat_output, concat(bits)));
  return results.has(flat_output) ? results.at(flat_output).values() : std::vector<double>();
}

std::vector<std::string> flat_warnings(const Schema& schema, const std::vector<double>& bits) {
  const auto flat = [](const std::string& name) {
    return fmt::format(
        "in the rows that are used, '{}' is constant, or varies too little beside its offset or "
        "beside an outlier in another row, so the fit may miss it",
        name);
  };
  std::vector<std::string> possible;
  for (const std::string& name : input_names(schema)) possible.push_back(flat(name));
  if (schema.classes.empty()) possible.push_back(flat(schema.label.name));
  for (const Column& feature : schema.features) {
    if (feature.categories.size() <= 1) continue;
    possible.push_back(fmt::format(
        "no row that is used has '{}={}', the baseline, so the model knows nothing of it",
        feature.name, feature.categories.front()));
  }
  if (bits.size() != possible.size()) {
    throw InputError("the result does not suit its columns; fetch it again from every party");
  }
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    if (bits[i] != 0) warnings.push_back(possible[i]);
  }
  return warnings;
}

}  // namespace mpc::analytics
