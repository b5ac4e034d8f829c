#include "daemon/server/peer_connector.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/daemon_client.h"
#include "mpc/core/digest.h"
#include "mpc/network/grpc/grpc_transport.h"
#include "tercet/error.h"

namespace mpc::daemon {
namespace {

using namespace std::chrono_literals;

// Parties 1 and 2 give up first, so that party 0 hears from them what is wrong.
constexpr auto leader_patience = 8s;
constexpr auto follower_patience = 6s;
constexpr auto meeting_patience = 12s;

// Its digest, as bytes.
std::string tag_of(const std::string& purpose) {
  const Digest digest = Hasher("tercet.v1 link set").text(purpose).finish();
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

}  // namespace

std::unique_ptr<Transport> PeerConnector::link(std::shared_ptr<Endpoint> endpoint,
                                               const std::string& id) {
  const std::shared_ptr<const PartyConfig> config = settings_.current();
  const auto note = [&](const std::string& problem) {
    const std::scoped_lock lock(mutex_);
    problem_ = problem;
  };
  try {
    std::unique_ptr<Transport> links =
        connect_peers(std::move(endpoint), config->cluster, config->self,
                      {.startup_wait = config->self == 0 ? leader_patience : follower_patience,
                       .in_flight = config->in_flight,
                       .stall_limit = config->stall_limit,
                       .daemons = true,
                       .links_id = id,
                       .abandoned = [this] {
                         const std::scoped_lock lock(mutex_);
                         return stopping_;
                       }});
    note("");
    return links;
  } catch (const PeerError& error) {
    note(error.what());
    throw;
  }
}

// One at a time, since only one endpoint can be the next to get a call. And in order of arrival,
// or a busy daemon could pass one caller over until its patience ran out.
std::unique_ptr<Transport> PeerConnector::lead(const std::string& purpose) {
  const std::string id = new_id();
  {
    std::unique_lock lock(mutex_);
    const auto place = queue_.insert(queue_.end(), purpose);
    const auto is_next = [&] { return (!leading_ && place == queue_.begin()) || stopping_; };
    const bool reached = changed_.wait_for(lock, meeting_patience, is_next);
    queue_.erase(place);
    if (!reached || stopping_) {
      changed_.notify_all();
      throw PeerError(problem_.empty() ? "party 0 is stopping, or too busy to link up" : problem_);
    }
    leading_ = id;
  }
  const auto done = [](PeerConnector* connector) {
    const std::scoped_lock lock(connector->mutex_);
    connector->leading_.reset();
    connector->changed_.notify_all();
  };
  const std::unique_ptr<PeerConnector, decltype(done)> turn(this, done);
  std::unique_ptr<Transport> links = link(next_endpoint_(), id);
  const std::string tag = tag_of(purpose);
  for (const Party peer : {1, 2}) {
    const Buffer<std::byte> frame(tag.size());
    std::ranges::copy(std::as_bytes(std::span(tag)), frame.begin());
    links->send(peer, frame);
  }
  return links;
}

std::unique_ptr<Transport> PeerConnector::join(const std::string& purpose) {
  const std::shared_ptr<const PartyConfig> config = settings_.current();
  if (config->self == 0) return lead(purpose);
  if (std::unique_ptr<Transport> links = await(purpose, meeting_patience)) return links;
  const std::string problem = last_problem();
  throw PeerError(problem.empty() ? fmt::format("no call has come from {}; see tercet status",
                                                config->cluster.describe(config->self.previous()))
                                  : problem);
}

std::unique_ptr<Transport> PeerConnector::await(const std::string& purpose,
                                                std::chrono::milliseconds patience) {
  const std::string tag = tag_of(purpose);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return offered_.contains(tag) || stopping_; });
  const auto offer = offered_.extract(tag);
  changed_.notify_all();
  return offer ? std::move(*offer.mapped()) : nullptr;
}

void PeerConnector::follow(std::shared_ptr<Endpoint> endpoint) {
  std::unique_ptr<Transport> links;
  std::string tag = tag_of("");
  try {
    links = link(std::move(endpoint));
    links->receive(0, std::as_writable_bytes(std::span(tag)));
  } catch (const PeerError&) {
    return;  // Whoever waits for this link set says so.
  }
  // The others give up after a stall, and their next attempt must not find this link set still
  // here.
  const auto patience = std::min(meeting_patience, settings_.current()->stall_limit);
  std::unique_lock lock(mutex_);
  offered_[tag] = &links;
  changed_.notify_all();
  const auto is_offered = [&] { return offered_.contains(tag) && offered_.at(tag) == &links; };
  changed_.wait_for(lock, patience, [&] { return !is_offered() || stopping_; });
  if (is_offered()) offered_.erase(tag);
}

bool PeerConnector::is_leading(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  return leading_ == id;
}

std::string PeerConnector::last_problem() {
  const std::scoped_lock lock(mutex_);
  return problem_;
}

void PeerConnector::stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

}  // namespace mpc::daemon
