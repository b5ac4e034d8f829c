// Modules, losses, metrics, optimisers and ONNX models.
#include "bindings/bindings.h"
#include "bindings/blocking.h"
#include "layers/precision.h"

namespace mpc::python {
namespace {

using namespace nb::literals;
using layers::Module;
using Pair = std::array<std::int64_t, 2>;

Size2d size_of(const Pair& pair) { return {pair[0], pair[1]}; }

// A module is a handle to its states, and a layer adds only its options.
template <class Layer>
struct Rebound : Layer {
  Rebound(const Layer& options, const Module& states) : Layer(options) {
    Module::operator=(states);
  }
};

template <class Layer>
nb::class_<Layer, Module> layer(nb::module_& module, const char* name) {
  return nb::class_<Layer, Module>(module, name)
      .def("with_states_of", [](const Layer& options, const Module& states) -> Layer {
        const Rebound<Layer> rebound(options, states);
        return static_cast<const Layer&>(rebound);
      });
}

void bind_modules(nb::module_& module) {
  using namespace layers;
  using Int = std::int64_t;
  nb::class_<Module>(module, "Module")
      .def("forward", &Module::forward)
      .def("parameters", &Module::parameters)
      .def("state_dict", &Module::state_dict)
      .def("train", &Module::train);
  module.def("parameter_bits", parameter_bits);
  module.def("in_mixed_precision", MixedPrecision::is_on);
  // `call` is given the function that converts each of its results.
  module.def("with_mixed_precision", [](const std::vector<Tensor>& parameters,
                                        const std::vector<Tensor>& inputs, const nb::object& call) {
    const MixedPrecision scope(parameters, inputs);
    return call(nb::cpp_function([&](const Tensor& x) { return scope.result(x); }));
  });
  layer<Linear>(module, "Linear")
      .def("__init__", [](Linear* self, Int in, Int out, bool bias, int bits) {
        new (self) Linear(in, out, {.bias = bias, .fraction_bits = bits});
      });
  layer<Conv2d>(module, "Conv2d")
      .def("__init__", [](Conv2d* self, Int in, Int out, Pair kernel, Pair stride, Pair padding,
                          Pair dilation, Int groups, bool bias, int bits) {
        new (self)
            Conv2d(in, out, size_of(kernel),
                   {size_of(stride), size_of(padding), size_of(dilation), groups, bias, "", bits});
      });
  layer<BatchNorm>(module, "BatchNorm")
      .def("__init__", [](BatchNorm* self, Int channels, double eps, double momentum, bool affine,
                          bool tracks, int bits) {
        new (self) BatchNorm(channels, {eps, momentum, affine, tracks, "", bits});
      });
  layer<LayerNorm>(module, "LayerNorm")
      .def("__init__", [](LayerNorm* self, const Ints& shape, double eps, bool affine, int bits) {
        new (self) LayerNorm(shape, {eps, affine, "", bits});
      });
  layer<Dropout>(module, "Dropout").def(nb::init<double>());
  layer<LeakyRelu>(module, "LeakyRelu").def(nb::init<double>());
  layer<Embedding>(module, "Embedding")
      .def("__init__", [](Embedding* self, Int rows, Int features, int bits) {
        new (self) Embedding(rows, features, {.fraction_bits = bits});
      });
  layer<Gru>(module, "Gru")
      .def("__init__",
           [](Gru* self, Int in, Int hidden, Int count, bool bias, bool batch_first, int bits) {
             new (self) Gru(in, hidden, {count, bias, batch_first, "", bits});
           })
      .def(
          "unroll",
          [](const Gru& gru, const Tensor& x, const std::optional<Tensor>& initial) {
            const auto [output, last] = gru.unroll(x, initial);
            return std::pair(output, last);
          },
          "x"_a, "initial"_a.none());
  module.def("conv2d", [](const Tensor& x, const Tensor& filters, Pair stride, Pair padding,
                          Pair dilation, Int groups) {
    return conv2d(x, filters, {size_of(stride), size_of(padding), size_of(dilation), groups});
  });
  module.def("pool2d", [](const Tensor& x, Pair window, Pair stride, Pair padding, bool greatest) {
    return (greatest ? max_pool2d : avg_pool2d)(x, size_of(window),
                                                {size_of(stride), size_of(padding)});
  });
}

void bind_losses(nb::module_& module) {
  using namespace layers;
  nb::enum_<Reduction>(module, "Reduction")
      .value("mean", Reduction::mean)
      .value("sum", Reduction::sum)
      .value("none", Reduction::none);
  nb::enum_<Average>(module, "Average")
      .value("binary", Average::binary)
      .value("macro", Average::macro)
      .value("none", Average::none);
  module.def("mse_loss",
             [](const Tensor& x, const Tensor& y, Reduction how) { return mse_loss(x, y, {how}); });
  module.def("sigmoid_cross_entropy", [](const Tensor& x, const Tensor& y, Reduction how) {
    return sigmoid_cross_entropy(x, y, {how});
  });
  module.def("softmax_cross_entropy",
             [](const Tensor& x, const Tensor& y, std::int64_t axis, Reduction how) {
               return softmax_cross_entropy(x, y, {axis, how});
             });
  module.def("metric", [](const std::string& name, const Tensor& predicted, const Tensor& labels,
                          Average average, std::int64_t classes) {
    if (name == "accuracy") return accuracy(predicted, labels);
    if (name == "auc") return auc(predicted, labels);
    if (name == "ks_statistic") return ks_statistic(predicted, labels);
    const std::map<std::string, decltype(&recall)> by_class{
        {"precision", precision}, {"recall", recall}, {"f1_score", f1_score}};
    return by_class.at(name)(predicted, labels, {average, classes});
  });
}

void bind_optimizers(nb::module_& module) {
  using namespace layers;
  nb::class_<Optimizer>(module, "Optimizer")
      .def("minimize",
           [](const Optimizer& optimizer, const Tensor& loss) {
             std::vector<std::pair<Tensor, Tensor>> updates;
             for (const auto& [state, value] : optimizer.minimize(loss))
               updates.emplace_back(state, value);
             return updates;
           })
      .def("set_rate",
           [](const Optimizer& optimizer, Handle<Session>& open, double rate) {
             open.use([&](Session& session) { optimizer.set_rate(session, rate); });
           })
      .def("state_dict", [](const Optimizer& optimizer) { return optimizer.state_dict(); });
  nb::class_<Sgd, Optimizer>(module, "Sgd")
      .def("__init__", [](Sgd* self, const Tensors& parameters, double rate, double momentum,
                          double decay) { new (self) Sgd(parameters, {rate, momentum, decay}); });
  nb::class_<Adam, Optimizer>(module, "Adam")
      .def("__init__", [](Adam* self, const Tensors& parameters, double rate, double beta1,
                          double beta2, double eps, double decay) {
        new (self) Adam(parameters, {rate, beta1, beta2, eps, decay});
      });
}

void bind_onnx(nb::module_& module) {
  using layers::OnnxModel;
  nb::class_<OnnxModel, Module>(module, "OnnxModel")
      .def("inputs",
           [](const OnnxModel& model) {
             std::vector<std::pair<std::string, Ints>> inputs;
             for (const layers::OnnxInput& input : model.inputs())
               inputs.emplace_back(input.name, input.extents);
             return inputs;
           })
      .def("outputs", &OnnxModel::outputs)
      .def("predictions", &OnnxModel::predictions)
      .def("classes", &OnnxModel::classes)
      .def("run", &OnnxModel::run);
  module.def("load_onnx",
             [](const std::string& path) { return blocking([&] { return OnnxModel(path); }); });
  module.def("share_onnx",
             [](Handle<Session>& open, const std::string& path, const InputOptions& weights) {
               return open.use([&](Session& session) { return OnnxModel(session, path, weights); });
             });
  module.def("onnx_ops", layers::onnx_ops);
}

}  // namespace

void bind_layers(nb::module_& module) {
  bind_modules(module);
  bind_losses(module);
  bind_optimizers(module);
  bind_onnx(module);
}

}  // namespace mpc::python
