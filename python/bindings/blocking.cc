#include "bindings/blocking.h"

#include <chrono>

#include "bindings/bindings.h"
#include "mpc/core/interruption.h"

namespace mpc::python {

void run_blocking(const std::function<void()>& work, const std::function<void()>& on_cut) {
  using namespace std::chrono_literals;
  std::optional<nb::python_error> raised;
  auto looked = std::chrono::steady_clock::now();
  const auto wanted = [&] {
    const auto now = std::chrono::steady_clock::now();
    if (raised) return now - looked > 1s;
    if (now - looked < 100ms) return false;
    looked = now;
    const nb::gil_scoped_acquire with_gil;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    return false;
  };
  try {
    const nb::gil_scoped_release without_gil;
    const Interruptible scope(wanted);
    work();
  } catch (...) {
    if (!raised) throw;
    const nb::gil_scoped_release without_gil;
    on_cut();
  }
  if (raised) throw *std::move(raised);
}

}  // namespace mpc::python
