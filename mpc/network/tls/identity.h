#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace mpc {

/// The server name that every caller asks for and every certificate of ours lists. It decides
/// nothing, but a gRPC server logs an error when it is asked for a name that it does not have.
inline constexpr const char* tls_server_name = "tercet";

/// When a certificate may be used.
struct Validity {
  std::chrono::sys_seconds from;
  std::chrono::sys_seconds until;

  /// For five years, starting yesterday in case a peer's clock is behind.
  static Validity standard();
};

/// An X.509 certificate. It is trusted only by being equal to a pinned one: signatures and chains
/// count for nothing, so no certificate can vouch for another.
class Certificate {
 public:
  /// The first certificate in `pem`, or none if there is none.
  static std::optional<Certificate> parse(std::string_view pem);

  const std::string& pem() const { return pem_; }
  /// "sha256:" and the hexadecimal digest of the DER encoding.
  const std::string& fingerprint() const { return fingerprint_; }
  const Validity& validity() const { return validity_; }
  /// Why it cannot be used now, such as "expired on 2031-01-05 12:00 UTC".
  std::optional<std::string> date_problem() const;
  /// Why it can never be used, such as "has an RSA key of 1024 bits".
  std::optional<std::string> key_problem() const;
  /// Whether one private key serves both.
  bool shares_key_with(const Certificate& other) const;

  friend bool operator==(const Certificate& left, const Certificate& right) {
    return left.fingerprint_ == right.fingerprint_;
  }

 private:
  Certificate() = default;

  std::string pem_;
  std::string fingerprint_;
  Validity validity_;
};

/// A private key and the certificate that goes with it.
class Identity {
 public:
  /// A fresh P-256 key and its self-signed certificate, made in memory.
  static Identity generate(const std::string& name,
                           const Validity& validity = Validity::standard());
  /// Throws InputError unless `key_pem` is the certificate's private key, without a passphrase.
  Identity(std::string key_pem, Certificate certificate);

  /// Secret.
  const std::string& key_pem() const { return key_pem_; }
  const Certificate& certificate() const { return certificate_; }

 private:
  std::string key_pem_;
  Certificate certificate_;
};

}  // namespace mpc
