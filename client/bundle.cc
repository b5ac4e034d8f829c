#include "client/bundle.h"

#include <algorithm>
#include <span>
#include <vector>

#include "mpc/core/precise.h"
#include "mpc/graph/serialize.h"
#include "tercet/error.h"

namespace mpc {
namespace {

void append(std::string& data, std::span<const std::byte> bytes) {
  data.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

// The nth run of `size` words.
template <class Words>
Words words_of(const std::string& data, std::size_t size, std::size_t nth = 0) {
  Words words(size);
  std::copy_n(std::as_bytes(std::span(data)).subspan(8 * size * nth).begin(), 8 * size,
              std::as_writable_bytes(std::span(words.data(), size)).begin());
  return words;
}

}  // namespace

tercet::v1::Bundle::Entry pack(const std::string& name, const Held& held) {
  tercet::v1::Bundle::Entry entry;
  entry.set_name(name);
  write_type(*entry.mutable_type(), held.type);
  std::string& data = *entry.mutable_data();
  if (const auto* shares = std::get_if<Replicated<u64>>(&held.value)) {
    append(data, std::as_bytes(shares->first.span()));
    append(data, std::as_bytes(shares->second.span()));
    return entry;
  }
  const auto& values = std::get<Array>(held.value);
  append(data, values.kind() == Kind::real ? std::as_bytes(values.reals())
                                           : std::as_bytes(values.integers()));
  return entry;
}

tercet::v1::Bundle::Entry pack(const std::string& name, const Array& values) {
  const Type type{.shape = values.shape(), .secret = false, .kind = values.kind()};
  return pack(name, Held{type, values});
}

Held unpack(const tercet::v1::Bundle::Entry& entry) {
  const Type type = read_type(entry.type());
  const std::string& data = entry.data();
  const std::size_t size = stored_words(type);
  const std::size_t element = type.secret ? 16 : 8;
  if (data.size() % element != 0 || data.size() / element != size) {
    throw InputError("a " + to_string(type) + " came with data of the wrong length");
  }
  if (type.secret) {
    return {type, Replicated<u64>{words_of<Buffer<u64>>(data, size),
                                  words_of<Buffer<u64>>(data, size, 1)}};
  }
  if (type.kind == Kind::real) {
    return {type, Array(type.shape, words_of<std::vector<double>>(data, size))};
  }
  return {type, Array(type.shape, words_of<std::vector<std::int64_t>>(data, size))};
}

}  // namespace mpc
