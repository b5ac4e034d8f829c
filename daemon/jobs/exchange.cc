#include "daemon/jobs/exchange.h"

#include <algorithm>
#include <span>

#include "client/daemon_client.h"
#include "daemon/store/database.h"
#include "mpc/engine/handshake.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {

std::array<std::string, 3> exchange_bytes(Transport& links, const std::string& step,
                                          const std::string& own) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(own));
  const Intent intent{
      Hasher("tercet.v1 daemon").integer(daemon_protocol_version).text(step).finish(),
      {bytes.begin(), bytes.end()},
      [&] {
        return std::vector{"has daemon version " + std::to_string(daemon_protocol_version),
                           "is about to " + step};
      }};
  const Agreement agreement = agree(links, *aes_stream(random_key()), intent);
  std::array<std::string, 3> all;
  std::ranges::transform(agreement.notices, all.begin(), [](const std::vector<std::byte>& notice) {
    return std::string(reinterpret_cast<const char*>(notice.data()), notice.size());
  });
  return all;
}

std::array<tercet::v1::StepReport, 3> in_step(
    Transport& links, const std::string& step,
    const std::function<void(tercet::v1::StepReport&)>& work) {
  tercet::v1::StepReport own;
  try {
    work(own);
  } catch (const Error& error) {
    *own.mutable_failure() = failure_of(error);
    own.set_passing(dynamic_cast<const Interrupted*>(&error) != nullptr ||
                    dynamic_cast<const StoreError*>(&error) != nullptr);
  }
  std::array<tercet::v1::StepReport, 3> all = exchange(links, step, own);
  for (const tercet::v1::StepReport& report : all) {
    if (report.has_failure() && !report.passing()) throw_failure(report.failure());
  }
  for (const tercet::v1::StepReport& report : all) {
    if (report.has_failure()) throw Interrupted(report.failure().message());
  }
  return all;
}

void require_one_sharing(Transport& links, const std::string& what,
                         const std::vector<Replicated<u64>>& shares) {
  const auto digest_of = [&](Buffer<u64> Replicated<u64>::* which) {
    constexpr std::size_t block = 1 << 20;
    Digest chain{};
    for (const Replicated<u64>& pair : shares) {
      const std::span<const std::byte> bytes = std::as_bytes((pair.*which).span());
      for (std::size_t at = 0; at < bytes.size(); at += block) {
        chain = Hasher("tercet.v1 share")
                    .bytes(chain)
                    .bytes(bytes.subspan(at, std::min(block, bytes.size() - at)))
                    .finish();
      }
    }
    return chain;
  };
  const Party previous = links.self().previous();
  Digest copy = digest_of(&Replicated<u64>::second);
  const Buffer<std::byte> frame(copy.size());
  std::ranges::copy(copy, frame.begin());
  links.send(links.self().next(), frame);
  links.receive(previous, copy);
  in_step(links, "compare copies", [&](tercet::v1::StepReport&) {
    if (copy == digest_of(&Replicated<u64>::first)) return;
    throw InputError(links.describe(previous) + " and " + links.describe(links.self()) +
                     " hold shares of " + what + " that do not belong together; store it anew");
  });
}

}  // namespace mpc::daemon
