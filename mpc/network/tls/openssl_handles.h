#pragma once

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

// OpenSSL's objects, for the sources of this library.
namespace mpc {

struct FreeOpenssl {
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
  void operator()(SSL* connection) const { SSL_free(connection); }
  void operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_NAME* name) const { X509_NAME_free(name); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
};
template <class T>
using Owned = std::unique_ptr<T, FreeOpenssl>;

/// The cause of this thread's latest failure. It clears the errors, since gRPC would take a
/// leftover one for its own.
inline std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason given";
}

std::string pem_of(const X509* certificate);

/// Null if `pem` holds no such object.
template <class T>
Owned<T> from_pem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*)) {
  if (pem.empty() || !std::in_range<int>(pem.size())) return nullptr;
  const Owned<BIO> bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  if (bio == nullptr) throw std::bad_alloc();
  // Without this, OpenSSL would ask for a passphrase on the terminal.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  Owned<T> object(read(bio.get(), nullptr, no_passphrase, nullptr));
  ERR_clear_error();  // gRPC would take a leftover error of this thread for its own.
  return object;
}

}  // namespace mpc
