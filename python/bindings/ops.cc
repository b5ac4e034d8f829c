// The ops. Those of one signature go by their C++ names through one function.
#include "bindings/bindings.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using detail::Operand;

template <class... Arguments>
using Functions = std::map<std::string, Tensor (*)(const Arguments&...)>;

void bind_families(nb::module_& module) {
  module.def("unary", [](const std::string& name, const Tensor& x) {
    static const Functions<Tensor, NameOptions> functions{{"abs", abs},
                                                          {"ceil", ceil},
                                                          {"erf", erf},
                                                          {"exp", exp},
                                                          {"floor", floor},
                                                          {"gelu", gelu},
                                                          {"log", log},
                                                          {"logical_not", logical_not},
                                                          {"reciprocal", reciprocal},
                                                          {"relu", relu},
                                                          {"round", round},
                                                          {"rsqrt", rsqrt},
                                                          {"sigmoid", sigmoid},
                                                          {"sign", sign},
                                                          {"sqrt", sqrt},
                                                          {"square", square},
                                                          {"tanh", tanh},
                                                          {"to_bit", to_bit},
                                                          {"to_integer", to_integer},
                                                          {"wrapping", wrapping}};
    return functions.at(name)(x, {});
  });
  module.def("binary", [](const std::string& name, const Tensor& x, const Tensor& y) {
    static const Functions<Operand, Operand, NameOptions> on_operands{
        {"divide", divide},      {"equal", equal},
        {"greater", greater},    {"greater_equal", greater_equal},
        {"less", less},          {"less_equal", less_equal},
        {"maximum", maximum},    {"minimum", minimum},
        {"not_equal", not_equal}};
    static const Functions<Tensor, Tensor, NameOptions> on_tensors{{"add", add},
                                                                   {"logical_and", logical_and},
                                                                   {"logical_or", logical_or},
                                                                   {"logical_xor", logical_xor},
                                                                   {"matmul", matmul},
                                                                   {"mul", mul},
                                                                   {"take", take}};
    if (name == "subtract") return x - y;
    return on_operands.contains(name) ? on_operands.at(name)(x, y, {})
                                      : on_tensors.at(name)(x, y, {});
  });
  module.def(
      "reduce",
      [](const std::string& name, const Tensor& x, const Ints& axes, bool keepdims,
         const std::optional<Tensor>& mask) {
        static const Functions<Tensor, ReduceOptions> plain{
            {"argmax", argmax}, {"argmin", argmin}, {"max", max}, {"mean", mean},
            {"min", min},       {"prod", prod},     {"sum", sum}};
        static const Functions<Tensor, MaskedReduceOptions> masked{
            {"max", max}, {"mean", mean}, {"min", min}};
        return mask ? masked.at(name)(x, {axes, keepdims, *mask})
                    : plain.at(name)(x, {axes, keepdims});
      },
      "name"_a, "x"_a, "axes"_a, "keepdims"_a, "where"_a.none());
}

void bind_elementwise(nb::module_& module) {
  module.def("negative", [](const Tensor& x) { return -x; });
  module.def("pow", [](const Tensor& x, double exponent) { return pow(x, exponent); });
  module.def("integer_power", integer_power);
  module.def("floor_divide", [](const Tensor& x, std::int64_t by) { return floor_divide(x, by); });
  module.def("remainder", [](const Tensor& x, std::int64_t by) { return remainder(x, by); });
  module.def("where", [](const Tensor& condition, const Tensor& x, const Tensor& y) {
    return where(condition, x, y);
  });
  module.def("clip", [](const Tensor& x, const Tensor& low, const Tensor& high) {
    return clip(x, low, high);
  });
  module.def(
      "to_real", [](const Tensor& x, std::optional<int> bits) { return to_real(x, {bits}); }, "x"_a,
      "fraction_bits"_a.none());
  module.def("softmax", [](const Tensor& x, std::int64_t axis, bool logarithm) {
    return logarithm ? log_softmax(x, {axis}) : softmax(x, {axis});
  });
  module.def("one_hot", [](const Tensor& ids, std::int64_t depth) { return one_hot(ids, depth); });
}

void bind_layout(nb::module_& module) {
  module.def("reshape", [](const Tensor& x, const Ints& shape) { return reshape(x, shape); });
  module.def("broadcast_to",
             [](const Tensor& x, const Ints& shape) { return broadcast_to(x, shape); });
  module.def("transpose", [](const Tensor& x, const Ints& axes) { return transpose(x, {axes}); });
  module.def("slice", [](const Tensor& x, std::int64_t axis, std::int64_t start, std::int64_t stop,
                         std::int64_t step) { return slice(x, {axis, start, stop, step}); });
  module.def("concat",
             [](const Tensors& parts, std::int64_t axis) { return concat(parts, {axis}); });
  module.def("cumsum", [](const Tensor& x, std::int64_t axis) { return cumsum(x, {axis}); });
}

void bind_statistics(nb::module_& module) {
  using Mask = std::optional<Tensor>;
  module.def(
      "spread",
      [](const Tensor& x, const Ints& axes, bool keepdims, std::int64_t ddof, const Mask& mask,
         bool root) { return (root ? stddev : var)(x, {axes, keepdims, ddof, mask}); },
      "x"_a, "axes"_a, "keepdims"_a, "ddof"_a, "where"_a.none(), "root"_a);
  module.def(
      "standardize",
      [](const Tensor& x, const Ints& axes, std::int64_t ddof, const Mask& mask) {
        return standardize(x, {axes, ddof, mask});
      },
      "x"_a, "axes"_a, "ddof"_a, "where"_a.none());
  module.def(
      "mean_normalize",
      [](const Tensor& x, const Ints& axes, const Mask& mask) {
        return mean_normalize(x, {axes, mask});
      },
      "x"_a, "axes"_a, "where"_a.none());
  module.def(
      "covariance",
      [](const Tensor& x, std::int64_t ddof, const Mask& mask) {
        return covariance(x, {ddof, mask});
      },
      "x"_a, "ddof"_a, "where"_a.none());
  module.def(
      "correlation", [](const Tensor& x, const Mask& mask) { return correlation(x, {mask}); },
      "x"_a, "where"_a.none());
  module.def(
      "quantile",
      [](const Tensor& x, double q, const Mask& mask) {
        return mask ? quantile(x, q, MaskedOptions{*mask}) : quantile(x, q);
      },
      "x"_a, "q"_a, "where"_a.none());
  module.def("histogram",
             [](const Tensor& x, const std::vector<double>& edges) { return histogram(x, edges); });
}

void bind_relations(nb::module_& module) {
  nb::class_<SortKey>(module, "SortKey")
      .def("__init__", [](SortKey* key, const Tensor& values, bool largest_first) {
        new (key) SortKey(largest_first ? descending(values) : values);
      });
  module.def("argsort", [](const std::vector<SortKey>& keys) { return argsort(keys); });
  module.def("sort", [](const Tensor& x, std::int64_t axis, bool largest_first) {
    return sort(x, {.descending = largest_first, .axis = axis});
  });
  module.def("sort_indices", [](const Tensor& x, std::int64_t axis, bool largest_first) {
    return sort_indices(x, {.descending = largest_first, .axis = axis});
  });
  module.def("top_k", [](const Tensor& x, std::int64_t k, bool largest) {
    const auto [values, indices] = top_k(x, k, {largest});
    return std::pair(values, indices);
  });
  module.def("sort_by",
             [](const Tensor& x, const std::vector<SortKey>& keys) { return sort_by(x, keys); });
  module.def("shuffle", [](const Tensors& tensors) { return shuffle(tensors); });
  module.def("filter", [](const Tensor& x, const Tensor& keep) {
    const auto [rows, present] = filter(x, keep);
    return std::pair(rows, present);
  });
  module.def("join_rows", [](const Tensor& left, const Tensor& right, const Tensor& x) {
    const auto [rows, present] = join_rows(left, right, x);
    return std::pair(rows, present);
  });
  module.def("text_keys", text_keys);
  module.def("text_key_bounds", text_key_bounds);
}

}  // namespace

void bind_ops(nb::module_& module) {
  bind_families(module);
  bind_elementwise(module);
  bind_layout(module);
  bind_statistics(module);
  bind_relations(module);
}

}  // namespace mpc::python
