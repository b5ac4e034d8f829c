#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "mpc/core/digest.h"
#include "mpc/network/tls/identity.h"

struct evp_pkey_st;

// ECDSA on P-256. A public key is the 65 bytes of its point.
namespace mpc {

class SigningKey {
 public:
  /// Throws InputError for another kind of key.
  explicit SigningKey(const Identity& identity);
  /// A fresh key that has no certificate.
  static SigningKey generate();

  std::string public_key() const;
  std::string sign(const Digest& digest) const;

 private:
  explicit SigningKey(evp_pkey_st* key);

  std::shared_ptr<evp_pkey_st> key_;
};

/// Throws InputError for another kind of key.
std::string public_key_of(const Certificate& certificate);

bool is_signed_by(std::string_view public_key, const Digest& digest, std::string_view signature);

}  // namespace mpc
