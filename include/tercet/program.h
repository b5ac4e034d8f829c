#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tercet/explanation.h"
#include "tercet/party.h"
#include "tercet/tensor.h"

namespace mpc {

class Pass;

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

/// The same value. Any program that depends on it, if only through a gradient, also makes
/// `updates`. A program that would give one state two different values is refused when it is run.
Tensor updating(const Tensor& value, const std::vector<Update>& updates);

/// A value that a program opens.
struct Output {
  std::string name;
  Tensor value;
  /// Ascending; empty for the caller alone.
  std::vector<Party> to;
};

/// What one run does: the states it updates and the values it reveals. Nothing else is opened but
/// the outcome of its range checks and the random orders of its sorts, which `explain` lists.
class Program {
 public:
  /// The name appears in errors, and must be the same at every party.
  explicit Program(std::string name) : name_(std::move(name)) {}

  /// Stores `value` in `state` when a run succeeds. All of a run reads the values from before it.
  Program& update(const Tensor& state, const Tensor& value);
  /// Several updates, such as an optimiser's.
  Program& update(const std::vector<Update>& updates);
  /// Opens `value` under `name` in each run's results.
  Program& reveal(const std::string& name, const Tensor& value, const RevealOptions& options = {});

  /// Adds a pass from tercet/passes.h, which runs after those added earlier and before the built-in
  /// ones. Its name must be new.
  Program& add_pass(std::shared_ptr<const Pass> pass);
  /// Turns off a built-in or added pass. Throws InputError if there is none of that name.
  Program& disable_pass(const std::string& name);

  /// What a run reads, reveals and costs, and how each op is kept from wrapping. It needs no
  /// session and no data, and never communicates.
  Explanation explain() const;

  const std::string& name() const { return name_; }
  const std::vector<Update>& updates() const { return updates_; }
  /// The values that a run opens, and to whom.
  const std::vector<Output>& outputs() const { return outputs_; }

 private:
  friend class Pipeline;
  friend class StateTable;

  std::string name_;
  std::vector<Update> updates_;
  std::vector<Output> outputs_;
  std::vector<std::shared_ptr<const Pass>> passes_;
  std::vector<std::string> disabled_passes_;
  // Replaced at every change, so that a session can recognise a program that it has prepared.
  std::shared_ptr<const void> revision_ = std::make_shared<char>();
};

}  // namespace mpc
