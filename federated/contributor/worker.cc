#include "federated/contributor/worker.h"

#include <fmt/format.h>

#include <algorithm>

#include "tercet/error.h"

namespace mpc::federated {
namespace {

Array zero_padded(const Array& rows, const Shape& shape) {
  const auto pad = [&](auto values) -> Array {
    std::vector all(values.begin(), values.end());
    all.resize(shape.size());
    return {shape, std::move(all)};
  };
  return rows.kind() == Kind::real ? pad(rows.reals()) : pad(rows.integers());
}

void require_rows(const DataInput& input, std::int64_t rows) {
  const std::int64_t most = input.type.shape[0];
  if (rows == 0) throw ShapeError(fmt::format("the data for input '{}' has no rows", input.name));
  if (rows == most || input.rows == Rows::first || (input.rows == Rows::at_most && rows < most))
    return;
  throw ShapeError(fmt::format("input '{}' takes {} {} row(s), and its data has {}", input.name,
                               input.rows == Rows::exactly ? "exactly" : "at most", most,
                               rows < most ? "fewer" : "more"));
}

}  // namespace

std::int64_t eligible_rows(const DataInput& input, const ContributorData& data, bool has_noise) {
  if (!has_noise) {
    const std::int64_t rows = count_rows(input, data);
    require_rows(input, rows);
    return rows;
  }
  require_columns(input, data);
  try {
    return std::max<std::int64_t>(count_rows(input, data), 1);
  } catch (const Error&) {
    return 1;
  }
}

Worker::Worker(const Stages& stages, const Broadcast& broadcast, RandomStream& random)
    : stages_(stages), random_(random), graph_(std::make_shared<const Graph>(stages.work)) {
  for (const Output& output : stages.prepare.outputs()) {
    interpreter_.feed(
        0, {output.name, broadcast_type(output.value.type()), broadcast.at(output.name)});
  }
}

Words Worker::contribution(const ContributorData& data, const std::string& contributor) try {
  const bool has_noise = stages_.rho > 0;
  remark_.clear();
  for (const DataInput& input : stages_.inputs)
    has_noise ? require_columns(input, data) : require_named_columns(input, data);
  try {
    return work_on(take_rows(data));
  } catch (const Error& error) {
    if (!has_noise) throw;
    remark_ = fmt::format("a neutral contribution took the place of the data: {}", error.what());
    return neutral_words();
  }
} catch (const InputError& error) {
  throw InputError(fmt::format("contributor {}: {}", contributor, error.what()));
} catch (const ShapeError& error) {
  throw ShapeError(fmt::format("contributor {}: {}", contributor, error.what()));
}

std::vector<Array> Worker::take_rows(const ContributorData& data) {
  const auto note = [&](const std::string& text) {
    remark_ += (remark_.empty() ? "" : "; ") + text;
  };
  std::vector<Array> rows;
  for (const DataInput& input : stages_.inputs) {
    RowSource source(input, data, stages_.rho > 0);
    const std::int64_t count = rows.emplace_back(source.next()).shape()[0];
    if (source.has_clipped())
      note(fmt::format("values of '{}' were clipped to its bounds", input.name));
    const std::int64_t more = input.rows == Rows::first ? 0 : source.next().shape()[0];
    if (more > 0 && stages_.rho > 0) {
      note(fmt::format("only the first {} row(s) of '{}' were used", count, input.name));
    } else {
      require_rows(input, count + more);
    }
  }
  return rows;
}

// The valid words that are nearest to zero.
Words Worker::neutral_words() const {
  Words words;
  for (const Aggregate& aggregate : stages_.aggregates) {
    const Bounds range = aggregate.words();
    words.insert(words.end(), aggregate.size(),
                 static_cast<std::int64_t>(std::clamp(0.0, range.low(), range.high())));
  }
  return words;
}

std::int64_t Worker::fold(const ContributorData& data, Words& total) {
  std::vector<RowSource> sources;
  sources.reserve(stages_.inputs.size());
  for (const DataInput& input : stages_.inputs) sources.emplace_back(input, data);
  for (std::int64_t blocks = 0;; ++blocks) {
    std::vector<Array> rows;
    rows.reserve(sources.size());
    for (RowSource& source : sources) rows.push_back(source.next());
    if (std::ranges::all_of(rows, [](const Array& part) { return part.size() == 0; }))
      return blocks;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const DataInput& input = stages_.inputs[i];
      if (input.rows == Rows::exactly && rows[i].shape() != input.type.shape) {
        throw ShapeError(
            fmt::format("the rows for input '{}' do not fill its last block of {}; declare it with "
                        "Rows::at_most",
                        input.name, input.type.shape[0]));
      }
    }
    std::ranges::transform(total, work_on(rows), total.begin(),
                           [](u64 x, u64 y) { return static_cast<std::int64_t>(x + y); });
  }
}

// Inputs of equally many rows are the columns of one table.
Words Worker::work_on(const std::vector<Array>& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const DataInput& input = stages_.inputs[i];
    const std::int64_t count = rows[i].shape()[0];
    for (std::size_t j = 0; j < i; ++j) {
      if (stages_.inputs[j].type.shape[0] != input.type.shape[0] || rows[j].shape()[0] == count)
        continue;
      throw ShapeError(fmt::format("the data for '{}' and for '{}' differ in their number of rows",
                                   stages_.inputs[j].name, input.name));
    }
    interpreter_.feed(0, {input.name, input.padded_type(), zero_padded(rows[i], input.type.shape)});
    const Type presence = input.presence_type();
    interpreter_.feed(
        0, {presence_prefix + input.name, presence, zero_padded(Words(count, 1), presence.shape)});
  }
  RunRequest request{.graph = graph_, .release = {}};
  random_.fill(request.draws.emplace());
  const RunReport report = interpreter_.run(request);

  Words words(stages_.width());
  std::span<std::int64_t> rest = words;
  for (std::size_t i = 0; i < stages_.aggregates.size(); ++i) {
    const Aggregate& aggregate = stages_.aggregates[i];
    aggregate.encode(report.opened.at(stages_.work.outputs()[i].name),
                     rest.first(aggregate.size()));
    rest = rest.subspan(aggregate.size());
  }
  return words;
}

}  // namespace mpc::federated
