#include "mpc/core/digest.h"

#include <openssl/evp.h>

#include <bit>

#include "tercet/error.h"

namespace mpc {

static_assert(std::endian::native == std::endian::little,
              "digests, messages and random streams all assume little-endian words");

Hasher& Hasher::integer(std::int64_t value) {
  encoded_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  return *this;
}

Hasher& Hasher::real(double value) { return integer(std::bit_cast<std::int64_t>(value)); }

Hasher& Hasher::bytes(std::span<const std::byte> value) {
  return text({reinterpret_cast<const char*>(value.data()), value.size()});
}

Hasher& Hasher::text(std::string_view value) {
  integer(std::ssize(value));
  encoded_.append(value);
  return *this;
}

Hasher& Hasher::integers(std::span<const std::int64_t> values) {
  return bytes(std::as_bytes(values));
}

Hasher& Hasher::array(const Array& value) {
  integers(value.shape().extents()).integer(static_cast<std::int64_t>(value.kind()));
  return value.kind() == Kind::real ? bytes(std::as_bytes(value.reals()))
                                    : integers(value.integers());
}

Hasher& Hasher::type(const Type& value) {
  integers(value.shape.extents()).integer(value.secret ? 1 : 0).integer(value.wraps ? 1 : 0);
  integer(static_cast<std::int64_t>(value.kind)).integer(value.fraction_bits);
  return real(value.bounds.low()).real(value.bounds.high());
}

Digest Hasher::finish() const {
  Digest digest{};
  if (EVP_Digest(encoded_.data(), encoded_.size(), reinterpret_cast<unsigned char*>(digest.data()),
                 nullptr, EVP_sha256(), nullptr) != 1) {
    throw Error("OpenSSL could not compute SHA-256");
  }
  return digest;
}

}  // namespace mpc
