#include "mpc/protocols/scheduler.h"

#include <iterator>
#include <utility>

#include "mpc/protocols/channel.h"
#include "mpc/protocols/meter.h"

#include "mpc/core/interruption.h"

namespace mpc {

Scheduler::Scheduler(Transport& transport, Streams streams, Meter* meter)
    : transport_(&transport),
      self_(transport.self()),
      streams_(std::move(streams)),
      mailbox_(transport),
      meter_(meter) {}

void Scheduler::spawn(const std::function<Task<void>(Channel)>& start) {
  add(nullptr, std::exchange(next_dealer_, next_dealer_.next()), start);
}

void Scheduler::add(Strand* parent, Party dealer, const std::function<Task<void>(Channel)>& start) {
  const Streams& streams = parent != nullptr ? parent->streams : streams_;
  strands_.push_back({.scheduler = this,
                      .parent = parent,
                      .streams = streams.fork(),
                      .dealer = dealer,
                      .account = meter_ != nullptr ? meter_->current() : 0});
  Strand& strand = strands_.back();
  strand.position = std::prev(strands_.end());
  strand.task.emplace(start(Channel(strand))).start(strand.trampoline);
  ready_.push_back(&strand);
}

void Scheduler::run(const std::function<void()>& each_round) {
  run_ready();
  while (!awaiting_round_.empty()) {
    if (meter_ != nullptr) meter_round();
    mailbox_.flush();
    ++rounds_;
    if (each_round) each_round();
    for (Strand* strand : std::exchange(awaiting_round_, {})) {
      if (meter_ != nullptr) meter_->switch_to(strand->account);
      mailbox_.receive_until(strand->awaited);
      ready_.push_back(strand);
      run_ready();
    }
  }
  transport_->drain();
}

void Scheduler::meter_round() {
  meter_->begin_round();
  for (const Strand* strand : awaiting_round_) meter_->join_round(strand->account);
  meter_->switch_to(awaiting_round_.back()->account);  // The frames left to send are mostly its.
}

void Scheduler::run_ready() {
  while (!ready_.empty()) {
    Interruptible::check();
    Strand& strand = *ready_.front();
    ready_.pop_front();
    if (strand.parked) strand.trampoline.next = std::exchange(strand.parked, nullptr);
    const std::int64_t before = bytes_;
    if (meter_ != nullptr) meter_->switch_to(strand.account);
    strand.trampoline.run();
    if (meter_ != nullptr) meter_->add_bytes(strand.account, bytes_ - before);
    if (strand.parked) continue;
    if (strand.parent != nullptr && --strand.parent->running_children == 0) {
      ready_.push_back(strand.parent);
    }
    strands_.erase(strand.position);
  }
}

}  // namespace mpc
