#include "mpc/protocols/scheduler/scheduler.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "mpc/core/interruption.h"
#include "mpc/protocols/scheduler/channel.h"
#include "mpc/protocols/scheduler/meter.h"

namespace mpc {

Scheduler::Scheduler(Transport& transport, Streams streams, Meter* meter)
    : transport_(&transport),
      self_(transport.self()),
      streams_(std::move(streams)),
      mailbox_(transport),
      meter_(meter) {}

void Scheduler::spawn(const std::function<Task<void>(Channel)>& start, std::int64_t after) {
  add(nullptr, std::exchange(next_dealer_, next_dealer_.next()), std::max(after, rounds_so_far()),
      start);
}

void Scheduler::add(Strand* parent, Party dealer, std::int64_t after,
                    const std::function<Task<void>(Channel)>& start) {
  const Streams& streams = parent != nullptr ? parent->streams : streams_;
  strands_.push_back({.scheduler = this,
                      .parent = parent,
                      .streams = streams.fork(),
                      .dealer = dealer,
                      .account = meter_ != nullptr ? meter_->current() : 0,
                      .rounds = after});
  Strand& strand = strands_.back();
  strand.position = std::prev(strands_.end());
  strand.task.emplace(start(Channel(strand))).start(strand.trampoline);
  ready_.push_back(&strand);
}

// The parent goes into the next pass before these children do, so that it starts more while their
// messages travel.
void Scheduler::start_children(Strand& parent) {
  Strand::Children& children = parent.children;
  const std::size_t stop = std::min(children.count, children.started + children.together);
  if (stop < children.count) next_pass_.push_back(&parent);
  for (std::size_t& i = children.started; i < stop; ++i) {
    add(&parent, all_parties[(parent.dealer.number() + i) % 3], parent.rounds,
        [&](Channel child) { return children.start(child, i); });
  }
}

void Scheduler::await_round(Strand& strand) {
  strand.awaited = mailbox_.expected();
  rounds_ = std::max(rounds_, ++strand.rounds);
  if (meter_ != nullptr && metered_.emplace(strand.account, strand.rounds).second) {
    meter_->add_round(strand.account);
  }
  next_pass_.push_back(&strand);
}

void Scheduler::run(const std::function<void()>& each_pass) {
  run_ready();
  while (!next_pass_.empty()) {
    // The frames left to send are mostly the last task's.
    if (meter_ != nullptr) meter_->switch_to(next_pass_.back()->account);
    mailbox_.flush();
    if (each_pass) each_pass();
    for (Strand* strand : std::exchange(next_pass_, {})) {
      if (meter_ != nullptr) meter_->switch_to(strand->account);
      if (strand->children.started < strand->children.count) {
        start_children(*strand);
      } else {
        mailbox_.receive_until(strand->awaited);
        ready_.push_back(strand);
      }
      run_ready();
    }
  }
  transport_->drain();
}

void Scheduler::run_ready() {
  while (!ready_.empty()) {
    Interruptible::check();
    Strand& strand = *ready_.front();
    ready_.pop_front();
    if (strand.parked) strand.trampoline.next = std::exchange(strand.parked, nullptr);
    const std::int64_t before = bytes_;
    if (meter_ != nullptr) meter_->switch_to(strand.account);
    running_ = &strand;
    strand.trampoline.run();
    running_ = nullptr;
    if (meter_ != nullptr) meter_->add_bytes(strand.account, bytes_ - before);
    if (!strand.parked) end(strand);
  }
}

void Scheduler::end(Strand& strand) {
  Strand* parent = strand.parent;
  if (parent != nullptr) parent->children.rounds = std::max(parent->children.rounds, strand.rounds);
  strands_.erase(strand.position);
  if (parent == nullptr || ++parent->children.ended < parent->children.count) return;
  parent->rounds = std::exchange(parent->children, {}).rounds;
  ready_.push_back(parent);
}

}  // namespace mpc
