#include "mpc/network/direct/tls_socket.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "tercet/error.h"

namespace mpc {
namespace {

// With its head and tag, and a change of key before it.
constexpr std::size_t most_sealed_bytes = TlsSocket::record_bytes + 128;
// Eight full records, and the short one that starts a frame.
constexpr std::size_t record_buffer_bytes = 9 * most_sealed_bytes;
// RFC 8446 allows one AES-GCM key 2^24.5 records, and OpenSSL does not count them.
constexpr std::uint64_t records_for_a_key = 1 << 16;

void require_tls(bool succeeded) {
  if (succeeded) return;
  throw Error(fmt::format("OpenSSL could not set up a direct link ({}); check its settings",
                          take_openssl_error()));
}

// The pin takes the place of the checks of chain and host name, and no session is resumed.
Owned<SSL_CTX> tls_context(const Identity& identity) {
  const Owned<X509> certificate = from_pem(identity.certificate().pem(), PEM_read_bio_X509);
  const Owned<EVP_PKEY> key = from_pem(identity.key_pem(), PEM_read_bio_PrivateKey);
  Owned<SSL_CTX> owned(SSL_CTX_new(TLS_method()));
  SSL_CTX* context = owned.get();
  require_tls(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
              SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1 &&
              SSL_CTX_set_num_tickets(context, 0) == 1 &&
              SSL_CTX_use_certificate(context, certificate.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, key.get()) == 1);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(context, [](X509_STORE_CTX*, void*) { return 1; }, nullptr);
  return owned;
}

bool must_wait(ssize_t count) { return count < 0 && (errno == EAGAIN || errno == EINTR); }

}  // namespace

// OpenSSL's own read-ahead stays off, since version 3.0 moves all that it holds at every record.
TlsSocket::TlsSocket(std::shared_ptr<Descriptor> socket, const Identity& identity, Role role)
    : socket_(std::move(socket)), ssl_(SSL_new(tls_context(identity).get())) {
  BIO* inner = nullptr;
  BIO* outer = nullptr;
  require_tls(ssl_ != nullptr &&
              BIO_new_bio_pair(&inner, record_buffer_bytes, &outer, record_buffer_bytes) == 1);
  records_.reset(outer);
  SSL_set_bio(ssl_.get(), inner, inner);
  role == Role::caller ? SSL_set_connect_state(ssl_.get()) : SSL_set_accept_state(ssl_.get());
}

bool TlsSocket::shake_hands() {
  while (!failure_ && SSL_is_init_finished(ssl_.get()) != 1) {
    ERR_clear_error();
    note_unless_waiting(SSL_do_handshake(ssl_.get()));
    if (!flush() || SSL_is_init_finished(ssl_.get()) == 1 || !fill()) break;
  }
  return !failure_ && SSL_is_init_finished(ssl_.get()) == 1 && flush();
}

std::optional<Certificate> TlsSocket::peer_certificate() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  return certificate != nullptr ? Certificate::parse(pem_of(certificate)) : std::nullopt;
}

// The channel binding of RFC 9266.
TlsSocket::Binding TlsSocket::binding() const {
  constexpr std::string_view label = "EXPORTER-Channel-Binding";
  Binding bytes{};
  require_tls(SSL_export_keying_material(ssl_.get(), reinterpret_cast<unsigned char*>(bytes.data()),
                                         bytes.size(), label.data(), label.size(), nullptr, 0,
                                         0) == 1);
  return bytes;
}

bool TlsSocket::has_room() const {
  return BIO_ctrl_pending(records_.get()) + most_sealed_bytes <= record_buffer_bytes;
}

void TlsSocket::write(std::span<const std::byte> bytes) {
  if (failure_) return;
  const bool has_key = ++records_written_ % records_for_a_key != 0 ||
                       SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED) == 1;
  std::size_t written = 0;
  if (!has_key || SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written) != 1)
    failure_ = take_openssl_error();
}

bool TlsSocket::flush() {
  while (!is_flushed()) {
    char* start = nullptr;
    const int size = BIO_nread0(records_.get(), &start);
    const ssize_t count = send(descriptor(), start, size, MSG_NOSIGNAL);
    if (must_wait(count)) return false;
    BIO_nread(records_.get(), &start, count < 0 ? size : static_cast<int>(count));
  }
  return true;
}

bool TlsSocket::is_flushed() const { return BIO_ctrl_pending(records_.get()) == 0; }

bool TlsSocket::fill() {
  if (failure_) return false;
  char* start = nullptr;
  const int room = BIO_nwrite0(records_.get(), &start);
  const ssize_t count = recv(descriptor(), start, room, 0);
  if (count > 0) {
    BIO_nwrite(records_.get(), &start, static_cast<int>(count));
  } else if (!must_wait(count)) {
    failure_ = count == 0 ? "it hung up" : std::generic_category().message(errno);
  }
  return count > 0;
}

bool TlsSocket::has_unread() const {
  return !failure_ && (SSL_pending(ssl_.get()) > 0 || BIO_ctrl_wpending(records_.get()) > 0);
}

std::size_t TlsSocket::read(std::span<std::byte> into) {
  std::size_t total = 0;
  while (total < into.size() && has_unread()) {
    std::size_t count = 0;
    ERR_clear_error();
    note_unless_waiting(SSL_read_ex(ssl_.get(), &into[total], into.size() - total, &count));
    total += count;
  }
  return total;
}

// OpenSSL wants to read only once it has taken every byte. It finds no room to write only if the
// other end makes it answer and does not listen.
void TlsSocket::note_unless_waiting(int result) {
  if (result != 1 && SSL_get_error(ssl_.get(), result) != SSL_ERROR_WANT_READ)
    failure_ = take_openssl_error();
}

}  // namespace mpc
