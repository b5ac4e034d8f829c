#include "analytics/models/fitting.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "analytics/models/estimator.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// "'a', 'b'", from a bit for each of the first so many names.
std::string open_names(DisclosureLog& disclosure_log, const std::vector<std::string>& names,
                       const Tensor& bits) {
  const std::vector<double> set =
      disclosure_log.run(Program("faults").reveal(faults_output, bits, to_everyone()))
          .at(faults_output)
          .values();
  std::vector<std::string> chosen;
  for (std::size_t i = 0; i < set.size(); ++i) {
    if (set[i] != 0) chosen.push_back("'" + names.at(i) + "'");
  }
  return fmt::format("{}", fmt::join(chosen, ", "));
}

}  // namespace

ScaledData scale_training_rows(DisclosureLog& disclosure_log, const TrainingData& data) {
  const std::vector<std::int64_t>& rows = data.split.training;
  if (data.classes)
    return {scale_columns(disclosure_log, data.features, rows), {}, data.has_rounded};
  const std::int64_t width = data.features.exponents.shape()[0];
  const ScaledColumns all =
      scale_columns(disclosure_log, side_by_side({data.features, data.label}), rows);
  return {slice_columns(all, 0, width), slice_columns(all, width, width + 1), data.has_rounded};
}

std::string open_faulty_features(DisclosureLog& disclosure_log, const Schema& schema,
                                 const Tensor& bits) {
  return open_names(disclosure_log, feature_names(schema), any_by_feature(schema, bits));
}

// The rounding of all rows together, magnified by the passes, must stay below 1% of a standard
// error. No fit that ends well magnifies by more than `most_gain_bits`.
void require_digits(DisclosureLog& disclosure_log, const Schema& schema, const ScaledData& data,
                    std::size_t passes) {
  if (data.has_rounded) passes = std::max<std::size_t>(passes, 2);
  constexpr int bits_per_pass = 10;
  constexpr int most_gain_bits = 50;
  const int spare = 8 + std::ilogb(static_cast<double>(data.features.rows.shape()[0])) / 2;
  const int gain = std::min(bits_per_pass * static_cast<int>(passes), most_gain_bits);
  std::vector<Tensor> bits{any_by_feature(schema, data.features.digits < gain + spare)};
  if (data.label) bits.push_back(data.label->digits < 2 * bits_per_pass + spare);
  std::vector<std::string> names = feature_names(schema);
  names.push_back(schema.label.name);
  const std::string faulty = open_names(disclosure_log, names, concat(bits));
  if (faulty.empty()) return;
  if (data.has_rounded) {
    throw InputError(fmt::format(
        "too few digits are left of {} to fit it; if it is computed, scale it up, or state no "
        "fraction_bits for its table",
        faulty));
  }
  throw InputError(fmt::format(
      "too few digits are left of {} to fit it, and nothing was saved; remove the value, in a row "
      "that is left out, that dwarfs all the others, or if it is an upload, share it again",
      faulty));
}

std::vector<double> find_idle_features(DisclosureLog& disclosure_log, const Schema& schema,
                                       const ScaledData& data, const Fit& fit) {
  Tensor idle = data.features.varies < 1;
  if (fit.collinear) idle = idle | *fit.collinear;
  const Results results = disclosure_log.run(
      Program("idle features")
          .reveal(idle_output, any_by_feature(schema, idle), disclosure_log.to_caller()));
  return results.has(idle_output) ? results.at(idle_output).values() : std::vector<double>();
}

std::vector<std::string> idle_warnings(const Schema& schema, const std::vector<double>& bits) {
  if (bits.size() != schema.features.size()) {
    throw InputError("the result does not suit its columns; fetch it again from every party");
  }
  std::vector<std::string> warnings;
  for (std::size_t j = 0; j < bits.size(); ++j) {
    if (bits[j] == 0) continue;
    const Column& feature = schema.features[j];
    warnings.push_back(fmt::format(
        "in the training rows, {}'{}' is constant{}, so they do not tell its own effect",
        feature.categories.empty() ? "" : "a category of ", feature.name,
        estimator_of(schema.kind).traits.least_squares ? " or collinear with other columns" : ""));
  }
  return warnings;
}

}  // namespace mpc::analytics
