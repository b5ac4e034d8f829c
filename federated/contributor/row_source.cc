#include "federated/contributor/row_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "mpc/core/encoding.h"
#include "mpc/engine/inputs.h"
#include "mpc/io/arrays/array_file.h"
#include "mpc/io/columns/cells.h"
#include "mpc/io/csv/numbers.h"
#include "mpc/io/csv/records.h"
#include "mpc/io/names.h"
#include "tercet/error.h"

namespace mpc::federated {

class RowSource::Reader {
 public:
  virtual ~Reader() = default;
  /// Up to that many rows, in any shape.
  virtual Array read(std::int64_t rows) = 0;
};

namespace {

using Texts = std::vector<std::string>;

std::int64_t row_size(const DataInput& input) {
  return input.type.shape.size() / input.type.shape[0];
}

const ContributorData::mapped_type& entry_for(const DataInput& input, const ContributorData& data) {
  auto found = data.find(input.name);
  if (found == data.end()) found = data.find("");
  if (found != data.end()) return found->second;
  throw InputError(fmt::format("there is no data for the input '{}'", input.name));
}

// A flat list of one row's length is that row.
std::int64_t rows_in(const DataInput& input, const Shape& shape, const std::string& what) {
  const std::int64_t size = row_size(input);
  if (shape.rank() < 2 && shape.size() == size) return 1;
  if (shape.rank() > 0 && shape.size() == shape[0] * size) return shape[0];
  throw ShapeError(fmt::format("input '{}' has shape {}, but {} has shape {}", input.name,
                               to_string(input.type.shape), what, to_string(shape)));
}

void require_scalable(const DataInput& input, double scale, const std::string& what) {
  if (scale == 1 || input.type.kind == Kind::real) return;
  throw InputError(
      fmt::format("input '{}' holds integers, so {} cannot be scaled", input.name, what));
}

Array in_units_of(const DataInput& input, const Array& given) {
  require_scalable(input, input.scale, "its data");
  if (input.scale == 1) return given;
  std::vector<double> values = given.values();
  for (double& value : values) value *= input.scale;
  return {given.shape(), std::move(values)};
}

ColumnSource columns_of(const DataInput& input, const File& file) {
  const double scale = input.scale * file.scale;
  require_scalable(input, scale, file.path);
  return {.path = file.path,
          .columns = file.columns.empty() ? input.columns : file.columns,
          .scale = scale,
          .format = file.format};
}

void require_width(const DataInput& input, const Cells& cells) {
  if (std::ssize(cells) == row_size(input)) return;
  throw ShapeError(fmt::format("input '{}' takes {} column(s), but {} gives {}", input.name,
                               row_size(input), cells.table().path(), cells.size()));
}

// Whether one of the first lines has all the source's columns. If it names none, the first line
// must be a single name.
bool has_header_line(const ColumnSource& source, char separator) try {
  constexpr int most_lines = 200;
  RecordReader reader(source.path, separator);
  Record line;
  if (source.columns.empty()) {
    return separator == no_separator && reader.next(line) && !is_number(line[0]) &&
           line[0].find_first_of(",;\t|") == std::string_view::npos;
  }
  const auto is_in_line = [&](const std::string& name) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (same_name(tidy_name(line[i]), name)) return true;
    }
    return false;
  };
  for (int i = 0; i < most_lines && reader.next(line); ++i) {
    if (std::ranges::all_of(source.columns, is_in_line)) return true;
  }
  return false;
} catch (const Error&) {
  return false;
}

// A table's layout is worked out from its rows, so odd values can hide a header that is there.
void require_header(const DataInput& input, const ColumnSource& source) try {
  require_width(input, Cells(source));
} catch (const Error&) {
  const std::array separators{no_separator, source.format.separator.value_or(' '), ',', ';', '\t',
                              '|'};
  if (std::ranges::none_of(separators, std::bind_front(has_header_line, source))) throw;
}

class ValuesReader final : public RowSource::Reader {
 public:
  ValuesReader(const DataInput& input, const Array& values)
      : values_(in_units_of(input, values)), row_size_(row_size(input)) {
    rows_in(input, values_.shape(), "its data");
  }

  Array read(std::int64_t rows) override {
    const std::int64_t count = std::min(rows * row_size_, values_.size() - taken_);
    const auto take = [&](auto all) -> Array {
      const auto part = all.subspan(std::exchange(taken_, taken_ + count), count);
      return std::vector(part.begin(), part.end());
    };
    return values_.kind() == Kind::real ? take(values_.reals()) : take(values_.integers());
  }

 private:
  Array values_;
  std::int64_t row_size_;
  std::int64_t taken_ = 0;
};

class ArrayReader final : public RowSource::Reader {
 public:
  ArrayReader(const DataInput& input, const ColumnSource& source) : file_(source.path) {
    if (rows_in(input, file_.shape(), source.path) == 1) whole_ = true;
    if (input.type.kind == Kind::real) scale_ = source.scale;
  }

  Array read(std::int64_t rows) override {
    return file_.read_rows(whole_ ? file_.shape().size() : rows, scale_);
  }

 private:
  ArrayFile file_;
  bool whole_ = false;
  std::optional<double> scale_;
};

class CsvReader final : public RowSource::Reader {
 public:
  CsvReader(const DataInput& input, Type accepted, ColumnSource source)
      : input_(input), accepted_(std::move(accepted)), source_(std::move(source)) {
    require_width(input, cells_);
    inspect_table(source_.path, source_.format);  // Refuses a last row of totals.
    if (!input.dictionary || !source_.columns.empty()) return;
    if (input.dictionary->reverse_lookup(input.dictionary->lookup(cells_.name(0))).empty()) return;
    throw InputError(source_.path +
                     " starts with a word of the dictionary, which would be lost as "
                     "its header; put a line such as 'header' above it");
  }

  Array read(std::int64_t rows) override {
    const std::int64_t wanted = ended_ ? 0 : rows;
    const Array values =
        input_.dictionary ? read_ids(wanted) : read_rows(cells_, accepted_, wanted);
    ended_ = values.size() < rows * std::ssize(cells_);
    return values;
  }

 private:
  // "NA" and "null" are words too.
  Array read_ids(std::int64_t rows) {
    std::vector<std::int64_t> ids;
    for (; rows > 0 && cells_.next(); --rows) {
      for (std::size_t column = 0; column < cells_.size(); ++column)
        ids.push_back(input_.dictionary->lookup(cells_.token(column)));
    }
    return ids;
  }

  const DataInput& input_;
  Type accepted_;
  ColumnSource source_;
  Cells cells_{source_};
  bool ended_ = false;
};

std::unique_ptr<RowSource::Reader> open_reader(const DataInput& input, const Type& accepted,
                                               const ContributorData& data) {
  const ContributorData::mapped_type& entry = entry_for(input, data);
  if (const auto* values = std::get_if<Array>(&entry))
    return std::make_unique<ValuesReader>(input, *values);
  if (const auto* texts = std::get_if<Texts>(&entry)) {
    if (!input.dictionary)
      throw InputError(
          fmt::format("input '{}' takes numbers, since it has no dictionary", input.name));
    return std::make_unique<ValuesReader>(input, input.dictionary->lookup_all(*texts));
  }
  const ColumnSource source = columns_of(input, std::get<File>(entry));
  if (is_array_file(source.path)) return std::make_unique<ArrayReader>(input, source);
  return std::make_unique<CsvReader>(input, accepted, source);
}

// The nearest id of a dictionary would be another word.
Type accepted_type(const DataInput& input, bool clips) {
  Type type = input.type;
  if (clips && !input.dictionary && type.kind != Kind::bit) type.bounds = {};
  return type;
}

Array clipped_to(const Bounds& bounds, const Array& values) {
  const auto clip = [&]<class T>(std::span<const T> given, long double low, long double high) {
    std::vector<T> all;
    all.reserve(given.size());
    for (const T value : given)
      all.push_back(static_cast<T>(std::min(std::max<long double>(value, low), high)));
    return Array(values.shape(), std::move(all));
  };
  return values.kind() == Kind::real
             ? clip(values.reals(), bounds.low(), bounds.high())
             : clip(values.integers(), std::ceil(bounds.low()), std::floor(bounds.high()));
}

// No total can then tell a blocked word from an unknown one.
Array without_blocked_words(const Dictionary& dictionary, const Array& values) {
  const std::int64_t unknown = dictionary.lookup("");
  std::vector<std::int64_t> ids(values.integers().begin(), values.integers().end());
  std::ranges::replace_if(ids, [&](std::int64_t id) { return dictionary.is_blocked(id); }, unknown);
  return {values.shape(), std::move(ids)};
}

}  // namespace

RowSource::RowSource(const DataInput& input, const ContributorData& data, bool clips)
    : input_(&input),
      accepted_(accepted_type(input, clips)),
      reader_(open_reader(input, accepted_, data)) {}
RowSource::RowSource(RowSource&&) noexcept = default;
RowSource::~RowSource() = default;

Array RowSource::next() {
  Type type = accepted_;
  const Array values = reader_->read(type.shape[0]);
  Ints extents = type.shape.extents();
  extents[0] = values.size() / row_size(*input_);
  type.shape = extents;
  Array rows = checked_values({input_->name, type, values.reshaped(type.shape)});
  if (input_->dictionary) return without_blocked_words(*input_->dictionary, rows);
  if (accepted_.bounds == input_->type.bounds) return rows;
  Array clipped = clipped_to(input_->type.bounds, rows);
  has_clipped_ = has_clipped_ || clipped != rows;
  return clipped;
}

void require_named_columns(const DataInput& input, const ContributorData& data) {
  const File* file = std::get_if<File>(&entry_for(input, data));
  if (file == nullptr || row_size(input) == 1 || !columns_of(input, *file).columns.empty() ||
      is_array_file(file->path))
    return;
  throw InputError(fmt::format(
      "input '{}' does not name its columns, so those of {} could be added to another "
      "contributor's in a different order; the analyst must name them, or use a .npy file",
      input.name, file->path));
}

void require_columns(const DataInput& input, const ContributorData& data) {
  const ContributorData::mapped_type& entry = entry_for(input, data);
  if (std::holds_alternative<Texts>(entry)) return;
  const File* file = std::get_if<File>(&entry);
  if (file == nullptr || is_array_file(file->path)) {
    count_rows(input, data);  // It reads only an array's shape.
    return;
  }
  require_named_columns(input, data);
  require_header(input, columns_of(input, *file));
}

std::int64_t count_rows(const DataInput& input, const ContributorData& data) {
  const ContributorData::mapped_type& entry = entry_for(input, data);
  if (const auto* values = std::get_if<Array>(&entry))
    return rows_in(input, values->shape(), "its data");
  if (const auto* texts = std::get_if<Texts>(&entry))
    return rows_in(input, {std::ssize(*texts)}, "its data");
  require_named_columns(input, data);
  const ColumnSource source = columns_of(input, std::get<File>(entry));
  if (is_array_file(source.path))
    return rows_in(input, ArrayFile(source.path).shape(), source.path);
  require_width(input, Cells(source));
  return inspect_table(source.path, source.format).rows;
}

}  // namespace mpc::federated
