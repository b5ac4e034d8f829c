#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tercet/party.h"
#include "tercet/tensor.h"

namespace mpc {

/// Who learns a value.
struct RevealOptions {
  /// The parties that learn it. If empty, only the caller does and no party; a session made by
  /// `join` has no caller outside the parties, and refuses that.
  std::vector<Party> to{};
};

/// The next value of a state.
struct Update {
  Tensor state;
  Tensor value;
};

/// A value that a program opens.
struct Output {
  std::string name;
  Tensor value;
  /// Ascending; empty for the caller alone.
  std::vector<Party> to;
};

/// What one run does: the states it updates and the values it reveals. Nothing else is opened.
class Program {
 public:
  /// The name appears in errors, and must be the same at every party.
  explicit Program(std::string name);

  /// Stores `value` in `state` when a run succeeds. All of a run reads the values from before it.
  Program& update(const Tensor& state, const Tensor& value);
  /// Several updates, such as an optimiser's.
  Program& update(const std::vector<Update>& updates);
  /// Opens `value` under `name` in each run's results.
  Program& reveal(const std::string& name, const Tensor& value, const RevealOptions& options = {});

  const std::string& name() const { return body_->name; }
  const std::vector<Update>& updates() const { return body_->updates; }
  /// Everything that a run opens, and to whom.
  const std::vector<Output>& outputs() const { return body_->outputs; }

 private:
  friend class StateTable;

  struct Body {
    std::string name;
    std::vector<Update> updates;
    std::vector<Output> outputs;
  };

  Body& edit();

  // Copied on write, so that a session can recognise a program it has already prepared.
  std::shared_ptr<Body> body_;
};

}  // namespace mpc
