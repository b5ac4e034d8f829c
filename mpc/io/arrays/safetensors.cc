#include "mpc/io/arrays/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>
#include <vector>

#include "mpc/io/arrays/elements.h"
#include "tercet/error.h"
#include "tercet/files.h"

// The format: the size of a JSON header in eight bytes, that header, and the tensors with no gaps.
namespace mpc {
namespace {

using Json = nlohmann::json;

constexpr std::uint64_t most_json_bytes = 1 << 24;
constexpr std::string_view metadata_key = "__metadata__";

using NamedDtype = std::pair<std::string_view, Dtype>;
constexpr std::array<NamedDtype, 13> named_dtypes{{{"BOOL", Dtype::boolean},
                                                   {"U8", Dtype::uint8},
                                                   {"U16", Dtype::uint16},
                                                   {"U32", Dtype::uint32},
                                                   {"U64", Dtype::uint64},
                                                   {"I8", Dtype::int8},
                                                   {"I16", Dtype::int16},
                                                   {"I32", Dtype::int32},
                                                   {"I64", Dtype::int64},
                                                   {"F16", Dtype::float16},
                                                   {"BF16", Dtype::bfloat16},
                                                   {"F32", Dtype::float32},
                                                   {"F64", Dtype::float64}}};

struct Entry {
  std::string name;
  ArrayLayout layout;
  /// Where its bytes begin and end, after the header.
  std::pair<std::uint64_t, std::uint64_t> offsets{};

  std::uint64_t bytes() const { return layout.shape.size() * width(layout.dtype); }
};

Entry parse_entry(const BinaryFile& file, const std::string& name, const Json& fields) {
  const auto expect = [&](bool holds) {
    if (!holds) file.refuse_corrupt(fmt::format("tensor {} is misdescribed", quoted_name(name)));
  };
  const auto numbers = [&](const char* key) {
    expect(fields.contains(key) && fields[key].is_array() &&
           std::ranges::all_of(fields[key], &Json::is_number_unsigned));
    return fields[key].get<std::vector<std::uint64_t>>();
  };
  expect(fields.contains("dtype") && fields["dtype"].is_string());
  const auto code = fields["dtype"].get<std::string>();
  const auto* dtype = std::ranges::find(named_dtypes, code, &NamedDtype::first);
  if (dtype == named_dtypes.end()) {
    throw InputError(fmt::format("{}: tensor {} has dtype {}, which is not read; save it as F32",
                                 file.path(), quoted_name(name), quoted_name(code)));
  }
  Entry entry{name, {.shape = stated_shape(file, numbers("shape")), .dtype = dtype->second}};
  const std::vector<std::uint64_t> offsets = numbers("data_offsets");
  expect(offsets.size() == 2 && offsets[1] - offsets[0] == entry.bytes());
  entry.offsets = {offsets[0], offsets[1]};
  return entry;
}

std::vector<Entry> read_entries(BinaryFile& file) {
  const std::string_view start = file.peek(9);
  if (start.size() < 9 || start.back() != '{') {
    throw InputError(
        fmt::format("{} is not a safetensors file; save the tensors with the safetensors package",
                    file.path()));
  }
  const auto size = file.read<std::uint64_t>();
  if (size > most_json_bytes) {
    throw LimitError(fmt::format(
        "{} claims a header of more than 16 MiB, the limit; split it into smaller files",
        file.path()));
  }
  const Json header = Json::parse(file.read(size), nullptr, false);
  if (!header.is_object()) file.refuse_corrupt("its header is not JSON");
  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.get_ref<const Json::object_t&>()) {
    if (name != metadata_key) entries.push_back(parse_entry(file, name, fields));
  }
  std::ranges::sort(entries, {}, &Entry::offsets);
  std::uint64_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.offsets.first != end) file.refuse_corrupt("its tensors overlap or leave a gap");
    end = entry.offsets.second;
  }
  file.require(end);
  return entries;
}

Dtype lossless_dtype(const Array& values) {
  if (values.kind() != Kind::real) return Dtype::int64;
  const auto is_float = [](double x) {
    return std::abs(x) <= std::numeric_limits<float>::max() && static_cast<float>(x) == x;
  };
  return std::ranges::all_of(values.reals(), is_float) ? Dtype::float32 : Dtype::float64;
}

void write_elements(AtomicFile& file, const Array& values, Dtype dtype) {
  if (dtype == Dtype::float32) {
    const std::vector<float> floats(values.reals().begin(), values.reals().end());
    file.write(std::as_bytes(std::span(floats)));
  } else {
    file.write(dtype == Dtype::float64 ? std::as_bytes(values.reals())
                                       : std::as_bytes(values.integers()));
  }
}

}  // namespace

std::map<std::string, Array> read_safetensors(const std::string& path) {
  BinaryFile file(path);
  std::map<std::string, Array> tensors;
  for (const Entry& entry : read_entries(file)) {
    tensors.emplace(entry.name, read_elements(file, entry.layout));
  }
  file.require_end();
  return tensors;
}

void require_safetensors_name(const std::string& name) {
  const auto text = [&](Json::error_handler_t on_bad_utf8) {
    return Json(name).dump(-1, ' ', false, on_bad_utf8);
  };
  if (name == metadata_key ||
      text(Json::error_handler_t::ignore) != text(Json::error_handler_t::replace)) {
    throw InputError(
        fmt::format("a safetensors file cannot have a tensor named {}: use UTF-8, and not {}",
                    quoted_name(name), metadata_key));
  }
}

void write_safetensors(AtomicFile& file, const std::map<std::string, Array>& tensors) {
  std::vector<Entry> entries;
  for (const auto& [name, values] : tensors) {
    require_safetensors_name(name);
    entries.push_back({name, {.shape = values.shape(), .dtype = lossless_dtype(values)}});
  }
  // With the widest first, after a padded header, each tensor is aligned for mapping.
  std::ranges::stable_sort(entries, std::greater(),
                           [](const Entry& entry) { return width(entry.layout.dtype); });
  Json header = Json::object();
  std::uint64_t end = 0;
  for (const Entry& entry : entries) {
    Json& fields = header[entry.name];
    fields["dtype"] =
        std::ranges::find(named_dtypes, entry.layout.dtype, &NamedDtype::second)->first;
    fields["shape"] = entry.layout.shape.extents();
    fields["data_offsets"] = std::vector{end, end + entry.bytes()};
    end += entry.bytes();
  }
  std::string text = header.dump();
  const std::uint64_t size = (text.size() + 7) / 8 * 8;
  text.resize(size, ' ');
  file.write(std::as_bytes(std::span(&size, 1)));
  file.write(std::as_bytes(std::span(text)));
  for (const Entry& entry : entries) {
    write_elements(file, tensors.at(entry.name), entry.layout.dtype);
  }
  file.commit();
}

}  // namespace mpc
