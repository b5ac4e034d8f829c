#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "mpc/engine/batch_rows.h"
#include "mpc/engine/draw_table.h"
#include "mpc/engine/supplied_inputs.h"
#include "mpc/engine/weak_map.h"
#include "mpc/graph/graph.h"

namespace mpc {

/// A state as the parties know it: by name, and without an initial value.
Tensor named_state(const std::string& name, const Type& type);
/// A state that has no name until a session gives it a value.
Tensor anonymous_state(const std::string& label, const Type& type);
/// The program that gives a named state its initial value.
Program initializer(const Tensor& state, const Tensor& value);
/// Throws InputError if `tensor` is a state, and a session holds another type under its name.
void require_state_type(const Tensor& tensor, const Type& held);

/// A session's record of its states: what the parties call each, and which have a value. Anonymous
/// states are numbered in order of first use, which is the same at every party.
class StateTable {
 public:
  /// `run` runs a graph at the parties.
  explicit StateTable(std::function<void(std::shared_ptr<const Graph>)> run)
      : run_(std::move(run)) {}

  /// The graph of `program` as the passes leave it, after giving each new state that it uses its
  /// initial value.
  std::shared_ptr<const Graph> prepare(const Program& program, Occasion occasion = Occasion::run);
  /// Must follow each run, and says how it went.
  void conclude(bool succeeded);
  /// That graph node for node, but with the states as the user named them. `program` must have
  /// been prepared.
  Program optimized(const Program& program) const {
    return prepared_.at(program.revision_).optimized;
  }

  /// Stores a secret for as long as the tensor returned is in use. make_input(name) gives
  /// an input of that name which has been fed.
  Tensor store(const std::function<Tensor(const std::string&)>& make_input);

  /// Each tensor itself if it is an input or a state, and otherwise its value as of now. One run
  /// computes them all, so that they see the same random draws.
  std::vector<Tensor> keep(std::vector<Tensor> values);

  /// What the parties call `state`, after giving it its initial value if it is new.
  std::string name_of(const Tensor& state) { return bind(state).name(); }

  /// Calls set(names), which gives the parties' states of those names a value, one for each of
  /// `states`. Unless it throws, none of them will take its initial value.
  void assign(const std::vector<Tensor>& states,
              const std::function<void(const std::vector<std::string>&)>& set);

  BatchRows& batch_rows() { return batch_rows_; }
  SuppliedInputs& supplied_inputs() { return supplied_; }

  /// The names that nothing refers to any more. Each is returned once.
  std::vector<std::string> take_unused();

 private:
  struct Prepared {
    Program optimized;
    std::shared_ptr<const Graph> graph;
    std::vector<Tensor> batch_rows;
  };

  void forget_ended_programs();
  void require_batches(const Program& program, const std::vector<Tensor>& rows,
                       Occasion occasion) const;
  void initialize_sources_of(const Tensor& value);
  std::string next_name(const std::string& label) const;
  Tensor bind(const Tensor& source);
  void initialize_anonymous(const Tensor& state, const Tensor& value);

  std::function<void(std::shared_ptr<const Graph>)> run_;
  WeakMap<Node, std::string> anonymous_;
  std::size_t names_given_ = 0;
  BatchRows batch_rows_;
  DrawTable draws_;
  SuppliedInputs supplied_;
  std::set<std::string> initialized_;
  /// By the program's revision.
  WeakMap<void, Prepared> prepared_;
};

}  // namespace mpc
