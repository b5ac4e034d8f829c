#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc::layers {

/// A part of a network. A subclass defines `forward`, and its gradient follows from the ops.
///
/// A module is a handle, as a tensor is: its copies have the same parameters, children and mode.
class Module {
 public:
  virtual ~Module() = default;

  virtual Tensor forward(const Tensor& x) const = 0;
  /// `forward` in mixed precision. A precise x is rounded where it meets the parameters, or refused
  /// if that would destroy it. The result is precise again, unless x stated its fraction bits.
  Tensor operator()(const Tensor& x) const;

  /// The states that training changes: its own in the order they were registered, and then those of
  /// each child. One that several layers share is listed once.
  std::vector<Tensor> parameters() const;
  /// Every parameter and buffer under its path, such as "0.weight" or "encoder.1.running_mean".
  StateDict state_dict() const;

  /// Sets the mode of this module and all below it, which is training at first. The mode decides
  /// what later calls of `forward` build; a tensor that was built earlier does not change.
  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const;

 protected:
  Module();
  // No move operations: a module is never empty.
  Module(const Module&) = default;
  Module& operator=(const Module&) = default;

  /// Adds a parameter, and returns it. A tensor from `mpc::state` is that parameter, so modules can
  /// share it; any other is the initial value of a new one, which is fixed point. A key is not
  /// empty and has no dot.
  Tensor register_parameter(const std::string& key, const Tensor& value);
  /// The same for a state that is saved but not trained, such as a running mean.
  Tensor register_buffer(const std::string& key, const Tensor& value);
  /// Adds a child, and returns it: `Linear fc = register_module("fc", Linear(4, 2));`.
  template <std::derived_from<Module> Child>
  Child register_module(const std::string& key, const Child& child) {
    register_module(key, std::make_shared<Child>(child));
    return child;
  }
  void register_module(const std::string& key, std::shared_ptr<Module> child);

  /// The parameter or buffer under one of this module's own keys. Throws InputError if it has none.
  const Tensor& registered(const std::string& key) const;
  bool has_registered(const std::string& key) const;
  /// In the order they were registered.
  const std::vector<std::pair<std::string, std::shared_ptr<Module>>>& children() const;

 private:
  struct Contents;

  std::shared_ptr<Contents> contents_;
};

/// Modules that each take the result of the one before. Their keys are "0", "1" and so on.
class Sequential : public Module {
 public:
  template <std::derived_from<Module>... Layers>
  explicit Sequential(const Layers&... layers) {
    (push_back(layers), ...);
  }

  /// Adds a module at the end.
  template <std::derived_from<Module> Layer>
  void push_back(const Layer& layer) {
    push_back(std::make_shared<Layer>(layer));
  }
  void push_back(std::shared_ptr<Module> layer);

  std::size_t size() const { return children().size(); }
  /// Throws InputError if there is no such module.
  const Module& operator[](std::size_t index) const;
  Module& operator[](std::size_t index);

  /// A ShapeError or InputError from a module gains that module's index.
  Tensor forward(const Tensor& x) const override;
};

}  // namespace mpc::layers
