#pragma once

#include <map>
#include <optional>
#include <string>

#include "tercet/array.h"
#include "tercet/party.h"
#include "tercet/tensor.h"

namespace mpc {

/// How a secret input is declared. All of it is public.
struct InputOptions {
  /// The party that has the values.
  std::optional<Party> owner{};
  /// The owner checks its values against these before it shares them.
  Bounds bounds{};
  /// Real unless stated; `Session::share` takes it from the data.
  std::optional<Kind> kind{};
  /// From 1 to 40 makes reals fixed point, which is cheaper and has absolute errors. For integers
  /// and bits, it gives 16 to the reals that are made of them.
  int fraction_bits = precise;
};

/// A secret that its owner supplies through `Session::feed`. The owner is required.
Tensor input(const std::string& name, const Shape& shape, const InputOptions& options);

/// How a public input is declared.
struct PublicInputOptions {
  /// Required: the plan must suit every value that may be fed.
  Bounds bounds{};
  Kind kind = Kind::real;
};

/// A value that every party knows and feeds alike, and that may change between runs without a new
/// plan, such as a learning rate.
Tensor public_input(const std::string& name, const Shape& shape, const PublicInputOptions& options);

/// A value written into the program, which every party sees.
Tensor constant(const Array& value);

/// Public values, uniform between the bounds, from a coin that the parties share. A session reveals
/// and keeps one draw of them, but each run of a `Program` has its own. So that the two sides of a
/// split cannot differ, values that a program draws may not be put to another use in another run.
Tensor uniform(const Shape& shape, const Bounds& bounds);

/// How a state is declared.
struct StateOptions {
  /// For reals. By default those of a secret initial value, or else `precise`.
  std::optional<int> fraction_bits{};
  /// If set, the name is only a label: this state is distinct from every other of that name, and a
  /// session drops its shares once no tensor or program refers to it.
  bool anonymous = false;
  /// For a secret: every value that it takes must have bounds within these, as after `clip`.
  Bounds bounds{};
};

/// A secret variable whose shares a session keeps between runs. It has the shape and kind of
/// `initial`, and takes that value before the first run that reads it. Within a session, states of
/// one name are one variable.
Tensor state(const std::string& name, const Tensor& initial, const StateOptions& options = {});

/// How a public state is declared.
struct PublicStateOptions {
  /// As for a secret one.
  bool anonymous = false;
};

/// A variable that every party knows, such as a step count. It starts from a public `initial`, and
/// every value that it takes must be public and have bounds within `bounds`.
Tensor public_state(const std::string& name, const Tensor& initial, const Bounds& bounds,
                    const PublicStateOptions& options = {});

/// States under the names that they are saved by, such as "0.weight".
using StateDict = std::map<std::string, Tensor>;

}  // namespace mpc
