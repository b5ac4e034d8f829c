#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tercet/program.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc {
class Session;
}

namespace mpc::layers {

/// Turns a loss into the updates of its parameters. Learning rates are public, from 1e-30 to 1e4.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// The updates of one step against a one-element `loss`, for `Program::update`. A parameter that
  /// the loss does not use is left as it is, and so is the optimiser's state for it.
  virtual std::vector<Update> minimize(const Tensor& loss) const = 0;
  /// Changes the learning rate for the session's later steps, which keep their plan. Under `join`
  /// all three parties call it alike.
  void set_rate(Session& session, double rate) const;
  /// What a checkpoint needs to resume: "optimizer.rate", and entries such as
  /// "optimizer.0.velocity" for the first parameter.
  const StateDict& state_dict() const { return states_; }

 protected:
  /// `name` appears in errors. A parameter that is listed twice counts once.
  Optimizer(std::string name, const std::vector<Tensor>& parameters, double rate);

  const std::vector<Tensor>& parameters() const { return parameters_; }
  /// The learning rate, as a public scalar.
  const Tensor& rate() const { return state("rate"); }
  /// Adds a state to `state_dict()`, and finds it again.
  void register_state(const std::string& key, const Tensor& state);
  const Tensor& state(const std::string& key) const;
  /// The same for one state like each parameter, which starts at zero. It has the parameter's
  /// fraction bits unless stated.
  void register_slots(const std::string& key, std::optional<int> fraction_bits = {});
  const Tensor& slot(std::size_t parameter, const std::string& key) const;
  /// The updates that go with a change of the rate by the public factor `ratio`.
  virtual std::vector<Update> on_rate_change(const Tensor& /*ratio*/) const { return {}; }

 private:
  std::string name_;
  std::vector<Tensor> parameters_;
  StateDict states_;
};

struct SgdOptions {
  double rate = 0.01;
  /// From 0 up to, but not including, 1.
  double momentum = 0;
  /// Adds this multiple of each parameter to its gradient.
  double weight_decay = 0;
};

/// Gradient descent: velocity = momentum * velocity + gradient; parameter -= rate * velocity.
///
/// It stores velocity times rate, and `set_rate` rescales that. A rise of the rate rescales it by
/// at most 64, since more would magnify its rounding into a real step.
class Sgd : public Optimizer {
 public:
  explicit Sgd(const std::vector<Tensor>& parameters, const SgdOptions& options = {});

  std::vector<Update> minimize(const Tensor& loss) const override;

 private:
  std::vector<Update> on_rate_change(const Tensor& ratio) const override;

  SgdOptions options_;
};

struct AdamOptions {
  double rate = 0.001;
  /// The decay of the two moments, each from 0 up to, but not including, 1.
  double beta1 = 0.9;
  double beta2 = 0.999;
  /// From 0 to 1.
  double eps = 1e-8;
  /// Adds this multiple of each parameter to its gradient.
  double weight_decay = 0;
};

/// Adam, with bias correction. Its moments are precise, and suit gradients from 1e-8 on. At the
/// defaults, gradients that stay above 3e7 end in RangeError.
class Adam : public Optimizer {
 public:
  explicit Adam(const std::vector<Tensor>& parameters, const AdamOptions& options = {});

  std::vector<Update> minimize(const Tensor& loss) const override;

 private:
  AdamOptions options_;
};

}  // namespace mpc::layers
