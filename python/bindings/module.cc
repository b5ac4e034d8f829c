#include <cstring>

#include "bindings/bindings.h"
#include "bindings/blocking.h"

namespace mpc::python {
namespace {

const char* class_of(const Error& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return "InputError";
  if (dynamic_cast<const ShapeError*>(&error) != nullptr) return "ShapeError";
  if (dynamic_cast<const RangeError*>(&error) != nullptr) return "RangeError";
  if (dynamic_cast<const PeerError*>(&error) != nullptr) return "PeerError";
  if (dynamic_cast<const PolicyError*>(&error) != nullptr) return "PolicyError";
  return dynamic_cast<const LimitError*>(&error) != nullptr ? "LimitError" : "Error";
}

// A message may quote a name that is not UTF-8.
void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(nb::module_::import_("tercet").attr(class_of(error)).ptr(), message.ptr());
  }
}

}  // namespace
}  // namespace mpc::python

NB_MODULE(_core, module) {
  using namespace mpc::python;
  nb::set_leak_warnings(false);  // Python need not free a script's variables as it exits.
  nb::register_exception_translator(translate);
  note_main_thread();
  module.def("version", [] { return TERCET_VERSION; });
  bind_graph(module);
  bind_ops(module);
  bind_session(module);
  bind_dictionary(module);
  bind_tables(module);
  bind_analytics(module);
  bind_layers(module);
  bind_federated(module);
}
