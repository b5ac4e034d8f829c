// Arrays, tensors and programs.
#include <nanobind/ndarray.h>

#include "bindings/bindings.h"
#include "mpc/io/printable.h"
#include "mpc/ops/relational/dropped_rows.h"

namespace mpc::python {
namespace {

using namespace nb::literals;

template <class T>
void make_array(Array* array, const nb::ndarray<const T, nb::c_contig, nb::device::cpu>& values) {
  new (array) Array(Ints(values.shape_ptr(), values.shape_ptr() + values.ndim()),
                    std::vector<T>(values.data(), values.data() + values.size()));
}

nb::bytearray bytes_of(const Array& array) {
  const std::span<const std::byte> bytes =
      array.kind() == Kind::real ? std::as_bytes(array.reals()) : std::as_bytes(array.integers());
  return nb::bytearray(bytes.data(), bytes.size());
}

void bind_values(nb::module_& module) {
  nb::enum_<Kind>(module, "Kind")
      .value("real", Kind::real)
      .value("integer", Kind::integer)
      .value("bit", Kind::bit);
  nb::class_<Bounds>(module, "Bounds")
      .def(nb::init<double, double>())
      .def_prop_ro("low", &Bounds::low)
      .def_prop_ro("high", &Bounds::high);
  nb::class_<Array>(module, "Array")
      .def("__init__", make_array<double>, "values"_a.noconvert())
      .def("__init__", make_array<std::int64_t>, "values"_a.noconvert())
      .def_prop_ro("shape", [](const Array& array) { return array.shape().extents(); })
      .def_prop_ro("kind", &Array::kind)
      .def("bytes", bytes_of);
  nb::class_<Type>(module, "Type")
      .def_prop_ro("shape", [](const Type& type) { return type.shape.extents(); })
      .def_ro("secret", &Type::secret)
      .def_ro("kind", &Type::kind)
      .def_ro("fraction_bits", &Type::fraction_bits)
      .def_ro("bounds", &Type::bounds)
      .def("__repr__", [](const Type& type) { return to_string(type); });
  nb::class_<Tensor>(module, "Node")
      .def_prop_ro("type", &Tensor::type)
      .def_prop_ro("name", &Tensor::name)
      .def("__repr__", [](const Tensor& tensor) { return printable(printed(tensor)); });
}

void bind_sources(nb::module_& module) {
  nb::class_<InputOptions>(module, "InputOptions")
      .def(
          "__init__",
          [](InputOptions* options, std::optional<int> owner, const Bounds& bounds,
             std::optional<Kind> kind,
             int bits) { new (options) InputOptions{party_of(owner), bounds, kind, bits}; },
          "owner"_a.none(), "bounds"_a, "kind"_a.none(), "fraction_bits"_a);
  module.def("input", [](const std::string& name, const Ints& shape, const InputOptions& options) {
    return input(name, shape, options);
  });
  module.def("public_input", [](const std::string& name, const Ints& shape, const Bounds& bounds,
                                Kind kind) { return public_input(name, shape, {bounds, kind}); });
  module.def("constant", constant);
  module.def("uniform",
             [](const Ints& shape, const Bounds& bounds) { return uniform(shape, bounds); });
  module.def(
      "state",
      [](const std::string& name, const Tensor& initial, std::optional<int> bits, bool anonymous,
         const Bounds& bounds) { return state(name, initial, {bits, anonymous, bounds}); },
      "name"_a, "initial"_a, "fraction_bits"_a.none(), "anonymous"_a, "bounds"_a);
  module.def("public_state",
             [](const std::string& name, const Tensor& initial, const Bounds& bounds) {
               return public_state(name, initial, bounds);
             });
  module.def("in_rows_of", [](const Tensor& x, const Tensor& like) {
    return with_dropped_rows(x, kept_rows(like));
  });
  module.def("gradients", gradients);
}

void bind_reports(nb::module_& module) {
  nb::class_<Cost>(module, "Cost", "What running took. The bytes are those of all three parties.")
      .def_ro("seconds", &Cost::seconds)
      .def_ro("bytes", &Cost::bytes)
      .def_ro("rounds", &Cost::rounds)
      .def_ro("reruns", &Cost::reruns, "How many runs were repeated in the wide ring.")
      .def("__repr__", [](const Cost& cost) {
        return nb::str("Cost(seconds={:.3g}, bytes={}, rounds={}, reruns={})")
            .format(cost.seconds, cost.bytes, cost.rounds, cost.reruns);
      });
  nb::class_<Explanation>(module, "Explanation",
                          "What a program reads, reveals and costs. Print it for the whole report.")
      .def_prop_ro("bytes", [](const Explanation& all) { return all.fast.bytes; })
      .def_prop_ro("rounds", [](const Explanation& all) { return all.fast.rounds; })
      .def_prop_ro("peak_memory", [](const Explanation& all) { return all.fast.peak_memory; })
      .def_prop_ro(
          "openings",
          [](const Explanation& all) {
            std::vector<std::pair<std::string, std::vector<int>>> openings;
            for (const Explanation::Opening& opening : all.openings) {
              openings.emplace_back(opening.name, 0);
              for (const Party party : opening.to) openings.back().second.push_back(party.number());
            }
            return openings;
          },
          "All that a run can reveal, each with its parties; with none, to the caller alone.")
      .def("__repr__", printed<Explanation>);
  module.attr("PRECISE") = precise;
  nb::class_<Profile>(module, "Profile", "The measured cost of each op. Print it for a table.")
      .def("__repr__", printed<Profile>);
}

}  // namespace

void bind_graph(nb::module_& module) {
  bind_values(module);
  bind_sources(module);
  bind_reports(module);
  nb::class_<Program>(module, "Program")
      .def(nb::init<std::string>())
      .def("copy", [](const Program& program) { return program; })
      .def_prop_ro("name", &Program::name)
      .def("update", [](Program& program, const Tensor& state,
                        const Tensor& value) { program.update(state, value); })
      .def("reveal",
           [](Program& program, const std::string& name, const Tensor& value,
              const std::vector<int>& to) {
             program.reveal(name, value, {.to = {to.begin(), to.end()}});
           })
      .def("disable_pass",
           [](Program& program, const std::string& name) { program.disable_pass(name); })
      .def("explain", &Program::explain)
      .def("explain_as_reveal",
           [](const Program& program) { return with_rows_first(program).explain(); });
}

}  // namespace mpc::python
