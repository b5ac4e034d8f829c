#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "tercet/tercet.h"

// The private module tercet._core. It passes calls on as they are; the package's Python files give
// them NumPy's, pandas' and PyTorch's forms.
namespace mpc::python {

namespace nb = nanobind;

using Ints = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;
using Tensors = std::vector<Tensor>;

inline std::optional<Party> party_of(std::optional<int> number) {
  return number ? std::optional<Party>(*number) : std::nullopt;
}

template <class T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << value;
  return std::move(text).str();
}

void bind_graph(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_session(nb::module_& module);
void bind_dictionary(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_analytics(nb::module_& module);
void bind_layers(nb::module_& module);
void bind_federated(nb::module_& module);

}  // namespace mpc::python
