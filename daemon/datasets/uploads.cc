#include "daemon/datasets/uploads.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analytics/precision.h"
#include "analytics/train/classes.h"
#include "client/bundle.h"
#include "client/daemon_client.h"
#include "daemon/jobs/digests.h"
#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/engine/inputs.h"
#include "mpc/engine/outsider.h"
#include "mpc/graph/serialize.h"
#include "mpc/io/arrays/array_file.h"
#include "mpc/io/columns/block_float.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/summaries.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/io/names.h"
#include "mpc/io/shares/paddle_shares.h"
#include "mpc/session/remote/party_wire.h"

// An upload holds each column in each form that its rows alone can be asked for.
namespace mpc::daemon {
namespace {

const Bounds whole_numbers(-analytics::largest_class, analytics::largest_class);

std::string part_name(std::size_t column, ColumnForm form, bool centered) {
  return fmt::format("{}/{}{}", column, static_cast<int>(form), centered ? "c" : "");
}

std::string precise_part_name(std::size_t column) {
  return part_name(column, ColumnForm::values, false) + "p";
}

const v1::Bundle::Entry* find_part(const v1::Bundle& parts, const std::string& name) {
  const auto found = std::ranges::find(parts.entries(), name, &v1::Bundle::Entry::name);
  return found == parts.entries().end() ? nullptr : &*found;
}

void add_part(Upload& upload, const std::string& name, const std::string& what, Type type,
              const Array& values) {
  type.shape = values.shape();
  if (type.kind != Kind::real) type.fraction_bits = 0;
  const std::array shares = split_values(checked_values({what, type, values}), type.fraction_bits);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    *upload.shares.at(i).add_entries() = pack(name, Held{type, shares.at(i)});
  }
  v1::Bundle::Entry& part = *upload.source.mutable_layout()->add_entries();
  part.set_name(name);
  write_type(*part.mutable_type(), type);
}

void add_values(Upload& upload, std::size_t column, const std::string& what, Type type,
                const Array& values, bool precise_too) {
  if (precise_too) {
    add_part(upload, precise_part_name(column), what,
             {.fraction_bits = precise, .bounds = type.bounds}, values);
    type.fraction_bits = usual_fraction_bits;
  }
  add_part(upload, part_name(column, ColumnForm::values, false), what, type, values);
}

Array column_of(const Array& table, std::size_t column) {
  const std::vector<double> all = table.values();
  const auto width = static_cast<std::size_t>(table.shape()[1]);
  std::vector<double> values;
  values.reserve(all.size() / width);
  for (std::size_t i = column; i < all.size(); i += width) values.push_back(all[i]);
  return values;
}

void add_table(Upload& upload, const Array& table, const UploadOptions& options) {
  const auto& names = upload.source.columns();
  for (const std::string& name : options.integers) {
    if (std::ranges::any_of(names,
                            [&](const std::string& other) { return same_name(name, other); }))
      continue;
    throw InputError(fmt::format("--integers: there is no column '{}'; choose from {}", name,
                                 fmt::join(names, ", ")));
  }
  for (std::size_t i = 0; std::cmp_less(i, names.size()); ++i) {
    const std::string& name = names[static_cast<int>(i)];
    const Array values = column_of(table, i);
    Type type{.fraction_bits = options.fraction_bits, .bounds = options.bounds};
    if (std::ranges::any_of(options.integers,
                            [&](const std::string& other) { return same_name(name, other); })) {
      type = {.kind = Kind::integer,
              .bounds = options.bounds.known() ? options.bounds : whole_numbers};
    }
    add_values(upload, i, name, type, values, options.fraction_bits == precise);
    const BlockFloat parts = block_float_of(values.values(), {name}, false, options.path);
    add_part(upload, part_name(i, ColumnForm::long_mantissas, false), name,
             {.fraction_bits = analytics::fine_bits}, split_mantissas(parts.mantissas.reals()));
    add_part(upload, part_name(i, ColumnForm::exponents, false), name, {.kind = Kind::integer},
             parts.exponents.reshaped({exponent_count}));
    add_part(upload, part_name(i, ColumnForm::sums, false), name,
             {.kind = Kind::integer, .bounds = tables::sums_declaration().bounds},
             summary_of(values.values(), ColumnForm::sums));
    add_part(upload, part_name(i, ColumnForm::extremes, false), name, {.kind = Kind::integer},
             summary_of(values.values(), ColumnForm::extremes));
    add_part(upload, part_name(i, ColumnForm::key_like, false), name,
             {.kind = Kind::integer, .bounds = {0, 1}}, key_likeness_of(values.values()));
  }
}

Bounds promised(const Type& type) {
  const Bounds most = representable(type.fraction_bits);
  return {std::max(type.bounds.low(), most.low()), std::min(type.bounds.high(), most.high())};
}

// Shares can gain fraction bits without a message, and never lose any.
Replicated<u64> converted(const Held& part, const Type& want, const Feed& feed,
                          const std::string& what) {
  const int shift = want.fraction_bits - part.type.fraction_bits;
  const bool fits = promised(part.type).low() >= promised(want).low() &&
                    promised(part.type).high() <= promised(want).high();
  if (shift < 0 || !fits || want.kind == Kind::bit) {
    throw InputError(
        fmt::format("input '{}' is a {}, but {} was uploaded as a {}; declare the input to hold "
                    "that, or upload again with --bounds, --integers or --fraction-bits",
                    feed.name, to_string(feed.type), what, to_string(part.type)));
  }
  return componentwise(
      [shift](const Buffer<u64>& words) {
        return map([shift](u64 w) { return w << shift; }, words);
      },
      std::get<Replicated<u64>>(part.value));
}

std::vector<std::size_t> positions_of(const v1::Source& source,
                                      const std::vector<std::string>& wanted) {
  const auto& names = source.columns();
  std::vector<std::size_t> positions;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find_if(
        names, [&](const std::string& other) { return same_name(name, other); });
    if (found == names.end())
      throw InputError(fmt::format("'{}' has no column '{}'", source.name(), name));
    positions.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  while (wanted.empty() && std::cmp_less(positions.size(), std::max(names.size(), 1))) {
    positions.push_back(positions.size());
  }
  return positions;
}

// That of the input, or the finest fixed point of its columns if one has no precise part.
Type type_to_select(const v1::Bundle& shares, const std::vector<std::size_t>& positions,
                    const Feed& feed) {
  const auto has_precise = [&](std::size_t column) {
    return find_part(shares, precise_part_name(column)) != nullptr;
  };
  Type type = feed.type;
  if (!is_precise(type.fraction_bits) || std::ranges::all_of(positions, has_precise)) return type;
  type.fraction_bits = usual_fraction_bits;
  for (const std::size_t column : positions) {
    if (const auto* part = find_part(shares, part_name(column, ColumnForm::values, false)))
      type.fraction_bits = std::max(type.fraction_bits, part->type().fraction_bits());
  }
  return type;
}

}  // namespace

Upload split_upload(const UploadOptions& options) {
  Upload upload;
  std::vector<std::string> names = options.columns;
  Array values;
  if (options.paddle_record) {
    values = read_paddle_shares(options.path, *options.paddle_record);
  } else if (is_array_file(options.path)) {
    values = ArrayFile(options.path).read();
  } else {
    const TableInfo table = inspect_table(options.path, options.format);  // Refuses totals too.
    if (names.empty()) names = table.columns;
    values = read_columns({.path = options.path, .columns = names, .format = options.format},
                          {.fraction_bits = options.fraction_bits, .bounds = options.bounds});
  }
  upload.source.set_kind(v1::Source::UPLOAD);
  for (const std::int64_t extent : values.shape().extents()) upload.source.add_shape(extent);
  if (names.empty() && options.integers.empty()) {
    add_values(
        upload, 0, options.path,
        {.kind = values.kind(), .fraction_bits = options.fraction_bits, .bounds = options.bounds},
        values, options.fraction_bits == precise && values.kind() == Kind::real);
    return upload;
  }
  if (values.shape().rank() != 2 || values.shape()[1] != std::ssize(names)) {
    throw ShapeError(fmt::format("{} has shape {}, which is not a table of the {} --columns given",
                                 options.path, to_string(values.shape()), names.size()));
  }
  for (const std::string& name : names) upload.source.add_columns(tidy_name(name));
  add_table(upload, values, options);
  return upload;
}

v1::Bundle layout_of(const v1::Bundle& shares) {
  v1::Bundle layout;
  for (const v1::Bundle::Entry& entry : shares.entries()) {
    v1::Bundle::Entry& part = *layout.add_entries();
    part.set_name(entry.name());
    *part.mutable_type() = entry.type();
  }
  return layout;
}

void check_upload(const v1::Source& source, const v1::Bundle& shares) {
  bool fits = source.party() < all_parties.size() &&
              source.ByteSizeLong() <= std::size_t{1} << 20 &&
              digest_of("", layout_of(shares)) == digest_of("", source.layout()) &&
              (source.columns().empty() ||
               (source.shape_size() == 2 && source.shape(1) == source.columns_size()));
  // The memory that reading it takes is reckoned from its shape.
  const Shape shape(Ints(source.shape().begin(), source.shape().end()));
  std::int64_t elements = 0;
  for (const v1::Bundle::Entry& entry : shares.entries()) {
    const Type type = unpack(entry).type;
    // The name of a part says whether it is precise, and so how many words an element has.
    fits = fits && type.secret &&
           (entry.name().ends_with('p')
                ? type.fraction_bits == precise
                : type.fraction_bits >= 0 && type.fraction_bits <= analytics::fine_bits);
    elements += type.shape.size();
  }
  if (!fits || (elements - (2 * exponent_count + sums_words + 2) * source.columns_size()) / 4 >
                   shape.size()) {
    throw InputError("the upload is malformed, or its column names pass 1 MiB");
  }
}

std::optional<Type> uploaded_type(const v1::Source& source, std::size_t column) {
  const v1::Bundle::Entry* part =
      find_part(source.layout(), part_name(column, ColumnForm::values, false));
  if (part == nullptr) return std::nullopt;
  const Type type = read_type(part->type());
  const v1::Bundle::Entry* finer = find_part(source.layout(), precise_part_name(column));
  return finer != nullptr && type.kind == Kind::real ? read_type(finer->type()) : type;
}

std::int64_t words_of_upload(const v1::Source& source) {
  std::int64_t words = 0;
  for (const v1::Bundle::Entry& part : source.layout().entries())
    words += static_cast<std::int64_t>(stored_words(read_type(part.type())));
  return words;
}

bool has_first_format(const v1::Source& source) {
  return source.kind() == v1::Source::UPLOAD &&
         std::ranges::count(source.layout().entries(),
                            part_name(0, ColumnForm::long_mantissas, false),
                            &v1::Bundle::Entry::name) == 0;
}

Held select_shares(const v1::Source& source, const v1::Bundle& shares, const Feed& feed) {
  const auto& asked = std::get<ColumnSource>(feed.source);
  if (asked.scale != 1) {
    throw InputError(fmt::format(
        "input '{}': '{}' is shares, which cannot be scaled as they are read; scale the tensor",
        feed.name, source.name()));
  }
  const std::vector<std::size_t> positions = positions_of(source, asked.columns);
  const Type type = type_to_select(shares, positions, feed);
  const bool precise_parts = is_precise(type.fraction_bits);
  const std::size_t size = stored_words(type);
  const std::size_t words = (asked.form == ColumnForm::long_mantissas ? 2 : 1) *
                            stored_words({.fraction_bits = type.fraction_bits});
  const bool by_rows =
      asked.form == ColumnForm::values || asked.form == ColumnForm::mantissas || words > 1;
  const Shape& shape = feed.type.shape;
  const bool rows_agree =
      !by_rows || shape.rank() == 0 || source.shape().empty() || shape[0] == source.shape(0);
  Replicated<u64> all;
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const v1::Bundle::Entry* entry =
        find_part(shares, precise_parts ? precise_part_name(positions[k])
                                        : part_name(positions[k], asked.form, asked.centered));
    if (entry == nullptr || (precise_parts && asked.form != ColumnForm::values)) {
      throw InputError(fmt::format("'{}' was not uploaded in the form that input '{}' takes",
                                   source.name(), feed.name));
    }
    const std::string what =
        source.columns().empty()
            ? fmt::format("'{}'", source.name())
            : fmt::format("column '{}' of '{}'", source.columns(static_cast<int>(positions[k])),
                          source.name());
    const Replicated<u64> part = converted(unpack(*entry), type, feed, what);
    if (part.size() * positions.size() != size || !rows_agree) {
      throw ShapeError(fmt::format(
          "input '{}' has shape {}, but takes {} column(s) of '{}', which has shape [{}]",
          feed.name, to_string(shape), positions.size(), source.name(),
          fmt::join(source.shape(), ", ")));
    }
    if (k == 0) all = {Buffer<u64>(size), Buffer<u64>(size)};
    for (std::size_t i = 0; i < part.size(); ++i) {
      const std::size_t to =
          by_rows ? (i / words * positions.size() + k) * words + i % words : k * part.size() + i;
      all.first[to] = part.first[i];
      all.second[to] = part.second[i];
    }
  }
  return {type, all};
}

}  // namespace mpc::daemon
