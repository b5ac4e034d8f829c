#include "mpc/io/arrays/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::size_t most_npy_header_bytes = 1 << 20;

constexpr std::array<std::pair<std::string_view, Dtype>, 12> npy_dtypes{{{"b1", Dtype::boolean},
                                                                         {"u1", Dtype::uint8},
                                                                         {"u2", Dtype::uint16},
                                                                         {"u4", Dtype::uint32},
                                                                         {"u8", Dtype::uint64},
                                                                         {"i1", Dtype::int8},
                                                                         {"i2", Dtype::int16},
                                                                         {"i4", Dtype::int32},
                                                                         {"i8", Dtype::int64},
                                                                         {"f2", Dtype::float16},
                                                                         {"f4", Dtype::float32},
                                                                         {"f8", Dtype::float64}}};

// By how their code starts. A long double has another layout on each processor, and the header does
// not say which.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> refused_dtypes{
    {{"O", "Python objects"},
     {"V", "structured records"},
     {"c", "complex numbers"},
     {"S", "text"},
     {"U", "text"},
     {"M", "dates"},
     {"m", "durations"},
     {"f12", "long doubles"},
     {"f16", "long doubles"}}};

// The Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  HeaderParser(const BinaryFile& file, std::string_view text) : file_(file), rest_(text) {}

  ArrayLayout parse() {
    ArrayLayout layout;
    std::set<std::string_view> keys;
    list("{", "}", [&] {
      const std::string_view key = text();
      expect(keys.insert(key).second && take(":"));
      if (key == "descr") {
        dtype(layout);
      } else if (key == "fortran_order") {
        layout.column_major = take("True");
        expect(layout.column_major || take("False"));
      } else {
        expect(key == "shape");
        std::vector<std::uint64_t> extents;
        list("(", ")", [&] { extents.push_back(extent()); });
        layout.shape = stated_shape(file_, extents);
      }
    });
    skip_spaces();
    expect(keys.size() == 3 && rest_.empty());
    return layout;
  }

 private:
  void expect(bool holds) const {
    if (!holds) file_.refuse_corrupt("its .npy header is malformed");
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void list(std::string_view open, std::string_view close, const auto& item) {
    expect(take(open));
    while (!take(close)) {
      item();
      if (take(",")) continue;
      expect(take(close));
      return;
    }
  }

  std::string_view text() {
    const char quote = take("\"") ? '"' : '\'';
    expect(quote == '"' || take("'"));
    const std::string_view inside = rest_.substr(0, rest_.find(quote));
    expect(inside.size() < rest_.size());
    rest_.remove_prefix(inside.size() + 1);
    return inside;
  }

  std::uint64_t extent() {
    skip_spaces();
    // from_chars leaves this in place of a number that is too large for it.
    std::uint64_t value = std::numeric_limits<std::uint64_t>::max();
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr;
    expect(end != rest_.data());
    rest_.remove_prefix(end - rest_.data());
    take("L");  // Python 2.
    return value;
  }

  void dtype(ArrayLayout& layout) {
    if (take("[")) refuse_dtype("structured records");
    const std::string_view descr = text();
    layout.big_endian = descr.starts_with('>');
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    for (const auto& [name, known] : npy_dtypes) {
      if (code != name) continue;
      layout.dtype = known;
      return;
    }
    for (const auto& [start, meaning] : refused_dtypes) {
      if (code.starts_with(start)) {
        refuse_dtype(fmt::format("{} (dtype {})", meaning, quoted_name(descr)));
      }
    }
    refuse_dtype("the unknown dtype " + quoted_name(descr));
  }

  [[noreturn]] void refuse_dtype(std::string_view what) const {
    throw InputError(
        fmt::format("{} holds {}; save a plain array of numbers, such as array.astype('float64')",
                    file_.path(), what));
  }

  const BinaryFile& file_;
  std::string_view rest_;
};

}  // namespace

ArrayLayout read_npy_header(BinaryFile& file) {
  file.read(npy_magic.size());
  const int major = file.read<std::uint8_t>();
  const int minor = file.read<std::uint8_t>();
  if (major < 1 || major > 3 || minor != 0) {
    throw InputError(fmt::format("{} has .npy version {}.{}; save it as version 1.0, 2.0 or 3.0",
                                 file.path(), major, minor));
  }
  const std::size_t size = major == 1 ? file.read<std::uint16_t>() : file.read<std::uint32_t>();
  if (size > most_npy_header_bytes) {
    throw LimitError(fmt::format(
        "{} claims a header of more than 1 MiB, the limit; save a plain array of numbers",
        file.path()));
  }
  const std::string text = file.read(size);
  return HeaderParser(file, text).parse();
}

}  // namespace mpc
