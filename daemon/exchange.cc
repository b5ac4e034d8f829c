#include "daemon/exchange.h"

#include <algorithm>
#include <span>

#include "daemon/store/database.h"
#include "mpc/runtime/handshake.h"
#include "mpc/runtime/service/daemon_client.h"
#include "mpc/runtime/service/party_wire.h"

namespace mpc::daemon {

std::array<std::string, 3> exchange_bytes(Transport& ring, const std::string& step,
                                          const std::string& own) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(own));
  const Intent intent{
      Hasher("tercet.v1 daemon").integer(daemon_protocol_version).text(step).finish(),
      {bytes.begin(), bytes.end()},
      [&] {
        return std::vector{"has daemon version " + std::to_string(daemon_protocol_version),
                           "is about to " + step};
      }};
  const Agreement agreement = agree(ring, *aes_stream(random_key()), intent);
  std::array<std::string, 3> all;
  std::ranges::transform(agreement.notices, all.begin(), [](const std::vector<std::byte>& notice) {
    return std::string(reinterpret_cast<const char*>(notice.data()), notice.size());
  });
  return all;
}

std::array<tercet::v1::Verdict, 3> in_step(Transport& ring, const std::string& step,
                                           const std::function<void(tercet::v1::Verdict&)>& work) {
  tercet::v1::Verdict own;
  try {
    work(own);
  } catch (const Error& error) {
    *own.mutable_failure() = failure_of(error);
    own.set_passing(dynamic_cast<const Interrupted*>(&error) != nullptr ||
                    dynamic_cast<const StoreError*>(&error) != nullptr);
  }
  std::array<tercet::v1::Verdict, 3> all = exchange(ring, step, own);
  for (const tercet::v1::Verdict& verdict : all) {
    if (verdict.has_failure() && !verdict.passing()) throw_failure(verdict.failure());
  }
  for (const tercet::v1::Verdict& verdict : all) {
    if (verdict.has_failure()) throw Interrupted(verdict.failure().message());
  }
  return all;
}

}  // namespace mpc::daemon
