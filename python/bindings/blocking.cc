#include "bindings/blocking.h"

#include <unistd.h>

#include <chrono>

#include "bindings/bindings.h"
#include "mpc/core/interruption.h"

namespace mpc::python {

namespace {

// Python ends a thread that asks for the GIL as the interpreter exits, by unwinding it, and no
// destructor may be unwound. So such a thread stops here instead.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

// The only one that gets signals. Asking Python at each call would run its code, in which it may
// also end the thread.
unsigned long main_thread = 0;

}  // namespace

void note_main_thread() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  const auto after_fork = [] { main_thread = PyThread_get_thread_ident(); };
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("after_in_child") =
                                                          nb::cpp_function(after_fork));
}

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
    std::optional<Interruptible> scope;
    if (PyThread_get_thread_ident() == main_thread) scope.emplace(wanted);
    const WithoutGil released;
    work();
  } catch (...) {
    if (!raised) throw;
    const WithoutGil released;
    on_cut();
  }
  if (raised) throw *std::move(raised);
}

}  // namespace mpc::python
