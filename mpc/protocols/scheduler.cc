#include "mpc/protocols/scheduler.h"

#include <iterator>
#include <utility>

#include "mpc/protocols/channel.h"

namespace mpc {

Scheduler::Scheduler(Transport& transport, Streams streams)
    : transport_(&transport),
      self_(transport.self()),
      streams_(std::move(streams)),
      mailbox_(transport) {}

void Scheduler::spawn(const std::function<Task<void>(Channel)>& start) {
  add(nullptr, std::exchange(next_dealer_, next_dealer_.next()), start);
}

void Scheduler::add(Strand* parent, Party dealer, const std::function<Task<void>(Channel)>& start) {
  const Streams& streams = parent != nullptr ? parent->streams : streams_;
  strands_.push_back(
      {.scheduler = this, .parent = parent, .streams = streams.fork(), .dealer = dealer});
  Strand& strand = strands_.back();
  strand.position = std::prev(strands_.end());
  strand.task.emplace(start(Channel(strand))).start(strand.trampoline);
  ready_.push_back(&strand);
}

void Scheduler::run() {
  run_ready();
  while (!awaiting_round_.empty()) {
    mailbox_.flush();
    ++rounds_;
    for (Strand* strand : std::exchange(awaiting_round_, {})) {
      mailbox_.receive_until(strand->awaited);
      ready_.push_back(strand);
      run_ready();
    }
  }
  transport_->drain();
}

void Scheduler::run_ready() {
  while (!ready_.empty()) {
    Strand& strand = *ready_.front();
    ready_.pop_front();
    if (strand.parked) strand.trampoline.next = std::exchange(strand.parked, nullptr);
    strand.trampoline.run();
    if (strand.parked) continue;
    if (strand.parent != nullptr && --strand.parent->running_children == 0) {
      ready_.push_back(strand.parent);
    }
    strands_.erase(strand.position);
  }
}

}  // namespace mpc
