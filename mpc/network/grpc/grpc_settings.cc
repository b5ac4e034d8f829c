#include "mpc/network/grpc/grpc_settings.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/security/tls_certificate_verifier.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <grpcpp/version_info.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <chrono>
#include <exception>
#include <vector>

#include "mpc/network/resolver.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace tls = grpc::experimental;

class PinVerifier final : public tls::ExternalCertificateVerifier {
 public:
  explicit PinVerifier(std::shared_ptr<ServerCheck> check) : check_(std::move(check)) {}

  bool Verify(tls::TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* verdict) override {
    const grpc::string_ref pem = request->peer_cert();
    *verdict = check_->passes({pem.data(), pem.size()})
                   ? grpc::Status::OK
                   : grpc::Status(grpc::StatusCode::UNAUTHENTICATED, "not the pinned certificate");
    return true;  // The verdict is ready now.
  }

  void Cancel(tls::TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  std::shared_ptr<ServerCheck> check_;
};

// The pin takes the place of the checks of chain and host name. TLS itself still makes the server
// prove that it holds the certificate's key.
std::shared_ptr<grpc::ChannelCredentials> pinned_credentials(const Identity& identity,
                                                             std::shared_ptr<ServerCheck> check) {
  const std::string& pem = identity.certificate().pem();
  tls::TlsChannelCredentialsOptions options;
  // Recent gRPC deprecates this way to pass keys, and Debian 12's has no other.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  // The root is never consulted. Without one, gRPC would load the system's.
  options.set_certificate_provider(std::make_shared<tls::StaticDataCertificateProvider>(
      pem, std::vector<tls::IdentityKeyCertPair>{{identity.key_pem(), pem}}));
  options.watch_root_certs();
  options.watch_identity_key_cert_pairs();
#pragma GCC diagnostic pop
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(
      tls::ExternalCertificateVerifier::Create<PinVerifier>(std::move(check)));
  return tls::TlsCredentials(options);
}

// In milliseconds, or 0 for no limit. A ping follows a quarter of the limit in which no byte came,
// and its answer may take the rest.
int ping_patience(const EndpointOptions& options) {
  return options.silence_limit ? static_cast<int>(options.silence_limit->count() / 4 * 3) : 0;
}

std::vector<std::pair<const char*, int>> common_arguments(const EndpointOptions& options) {
  std::vector<std::pair<const char*, int>> arguments{
      // Only probing widens the connection's window, whatever the stream's. Without it a sender
      // stops after 64 KiB of each message until the receiver has answered.
      {GRPC_ARG_HTTP2_BDP_PROBE, 1},
      {GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 32 << 20},
      {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 4 << 20},
      {GRPC_ARG_ENABLE_CHANNELZ, 0},
      // By default gRPC stops pinging a quiet stream, and hangs up on those who go on.
      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
      {GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0},
  };
  if (const int patience = ping_patience(options); patience > 0) {
    arguments.emplace_back(GRPC_ARG_KEEPALIVE_TIME_MS, patience / 3);
    arguments.emplace_back(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, patience);
    arguments.emplace_back("grpc.http2.ping_timeout_ms", patience);  // Its name in recent gRPC.
  }
  return arguments;
}

}  // namespace

bool ServerCheck::passes(std::string_view pem) {
  const std::scoped_lock lock(mutex_);
  try {
    const std::optional<Certificate> certificate = Certificate::parse(pem);
    objection_ = certificate ? check_(*certificate) : "the certificate cannot be read";
  } catch (const std::exception& error) {  // It must not unwind through gRPC.
    objection_ = error.what();
  }
  return !objection_;
}

std::optional<std::string> ServerCheck::objection() const {
  const std::scoped_lock lock(mutex_);
  return objection_;
}

std::shared_ptr<grpc::Channel> make_channel(const Address& address, const Identity& identity,
                                            std::shared_ptr<ServerCheck> check,
                                            const EndpointOptions& options) {
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : common_arguments(options)) arguments.SetInt(name, value);
  arguments.SetSslTargetNameOverride(tls_server_name);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // A shared connection would bring the back-off of earlier attempts with it.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(Resolver::shared().target(address),
                                   pinned_credentials(identity, std::move(check)), arguments);
}

Server::Server(grpc::ServerBuilder& builder, const Address& address, const Identity& identity,
               const EndpointOptions& options) {
  // As in gRPC's own listener, either wildcard takes callers of both IP versions.
  port_ =
      listener_.emplace(address.host == "0.0.0.0" ? Address{"::", address.port} : address).port();
  for (const auto& [name, value] : common_arguments(options)) {
    builder.AddChannelArgument(name, value);
  }
  builder.AddChannelArgument(
      GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
      static_cast<int>(std::chrono::milliseconds(default_silence_limit).count()));
  // TLS proves that a caller holds its certificate's key. The pin is checked for each call, where a
  // refusal can give its cause, and not in the handshake, where it could not.
  grpc::SslServerCredentialsOptions tls_options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_BUT_DONT_VERIFY);
  tls_options.pem_key_cert_pairs.push_back({identity.key_pem(), identity.certificate().pem()});
  acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      grpc::SslServerCredentials(tls_options));
  server_ = builder.BuildAndStart();
  if (!server_)
    throw InputError("cannot serve on " + to_string(address) + "; see gRPC's message above");
  listener_->start([this, patience = ping_patience(options),
                    direct = options.direct_acceptor](Listener::Connection& connection) {
    if (DirectAcceptor::claims(connection)) return direct->serve(connection);
    // No ping can leave while the caller takes no bytes, so the system must give up by itself.
    setsockopt(connection.socket.get(), IPPROTO_TCP, TCP_USER_TIMEOUT, &patience, sizeof patience);
    tls::ExternalConnectionAcceptor::NewConnectionParameters parameters;
    parameters.listener_fd = connection.listener;
    parameters.fd = connection.socket.release();
    acceptor_->HandleNewConnection(&parameters);
    return true;
  });
}

// Recent gRPC logs a line at each caller that a server cuts off, and its callers hang up by
// themselves when asked. Those of Debian 12's would let any such time run out.
void Server::stop() {
  listener_.reset();
  constexpr std::chrono::milliseconds time_to_hang_up{GRPC_CPP_VERSION_MINOR >= 65 ? 500 : 0};
  server_->Shutdown(std::chrono::system_clock::now() + time_to_hang_up);
}

}  // namespace mpc
