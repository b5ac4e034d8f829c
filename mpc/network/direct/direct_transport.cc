#include "mpc/network/direct/direct_transport.h"

#include "mpc/network/stream_transport.h"

namespace mpc {

std::unique_ptr<Transport> direct_transport(const DirectStream::Pair& streams,
                                            const Cluster& cluster, Party self,
                                            const LinkOptions& options,
                                            std::chrono::milliseconds silence_limit) {
  const auto poller = std::make_shared<Poller>(
      [streams](auto patience) { return DirectStream::next_event(streams, patience); },
      silence_limit);
  auto transport = std::make_unique<StreamTransport>(poller, cluster, self, options);
  const auto turn = poller->turn();
  for (const std::shared_ptr<DirectStream>& stream : streams) poller->track(stream);
  transport->add_link(self.next(), streams[0], options.in_flight);
  transport->add_link(self.previous(), streams[1], options.in_flight);
  poller->after_each_event([&links = *transport] { links.review_links(); });
  transport->review_links();  // The stand-in may have polled already.
  return transport;
}

}  // namespace mpc
