#include "mpc/core/interruption.h"

#include <utility>

namespace mpc {
namespace {

thread_local Interruptible* innermost = nullptr;

}  // namespace

Interruptible::Interruptible(std::function<bool()> wanted)
    : wanted_(std::move(wanted)), outer_(std::exchange(innermost, this)) {}

Interruptible::~Interruptible() { innermost = outer_; }

bool Interruptible::is_armed() { return innermost != nullptr && std::uncaught_exceptions() == 0; }

void Interruptible::check() {
  if (!is_armed() || !innermost->wanted_()) return;
  innermost = nullptr;
  throw Interrupted();
}

}  // namespace mpc
