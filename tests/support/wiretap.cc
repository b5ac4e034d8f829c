#include "support/wiretap.h"

#include <numeric>
#include <utility>

#include "mpc/network/memory_transport.h"

namespace mpc::testing {
namespace {

class Tapped final : public Transport {
 public:
  Tapped(std::unique_ptr<Transport> inner, std::array<std::vector<Wiretap::Frame>, 3>& sent,
         std::vector<Wiretap::Call>& calls)
      : inner_(std::move(inner)), sent_(&sent), calls_(&calls) {}

  Party self() const override { return inner_->self(); }
  std::string describe(Party party) const override { return inner_->describe(party); }
  void send(Party to, Buffer<std::byte> frame) override {
    (*sent_)[to.number()].emplace_back(frame.begin(), frame.end());
    calls_->push_back({true, to, frame.size()});
    inner_->send(to, std::move(frame));
  }
  void receive(Party from, std::span<std::byte> into) override {
    calls_->push_back({false, from, into.size()});
    inner_->receive(from, into);
  }
  void drain() override { inner_->drain(); }
  void abort(const std::string& reason) noexcept override { inner_->abort(reason); }

 private:
  std::unique_ptr<Transport> inner_;
  std::array<std::vector<Wiretap::Frame>, 3>* sent_;
  std::vector<Wiretap::Call>* calls_;
};

}  // namespace

std::array<std::unique_ptr<Transport>, 3> Wiretap::network() {
  std::array<std::unique_ptr<Transport>, 3> ends = memory_network();
  for (int i = 0; i < 3; ++i) {
    ends[i] = std::make_unique<Tapped>(std::move(ends[i]), frames_[i], calls_[i]);
  }
  return ends;
}

std::vector<std::size_t> Wiretap::frame_sizes() const {
  std::vector<std::size_t> sizes;
  for (const auto& from_one : frames_) {
    for (const std::vector<Frame>& link : from_one) {
      for (const Frame& frame : link) sizes.push_back(frame.size());
    }
  }
  return sizes;
}

std::int64_t Wiretap::bytes() const {
  const std::vector<std::size_t> sizes = frame_sizes();
  return static_cast<std::int64_t>(std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}));
}

}  // namespace mpc::testing
