#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tercet/program.h"

namespace mpc {

/// Why a session runs a program.
enum class Occasion : std::uint8_t {
  /// The caller runs it, and may do so again and again on other draws and batches.
  run,
  /// The caller wants the values of some tensors, to reveal them or to keep them.
  values,
};

/// A session's record of its random tensors. Those that keep their values are numbered in order of
/// first use, which is the same at every party.
class DrawTable {
 public:
  /// Notes how `program`, which has these nodes, uses each `uniform`. Throws InputError if one is
  /// used in two ways that would see different values, as the two sides of a split would.
  void note_uses(const Program& program, const std::vector<Tensor>& nodes, Occasion occasion);
  /// The random op that the parties run for an unbound one.
  Tensor bind(const Tensor& unbound, Occasion occasion);

  /// Keeps what has been recorded for a run, which succeeds at all three parties or at none.
  void commit() { before_.reset(); }
  /// Forgets it instead, and returns whether there was anything.
  bool roll_back();

 private:
  using Nodes = std::set<std::weak_ptr<const Node>, std::owner_less<>>;

  /// What one program does with a `uniform`.
  struct Use {
    /// Its outputs and updates that depend on the values.
    Nodes results;
    /// Where the values leave the public part of the graph.
    Nodes exits;
    /// Whether they only pick the rows of a minibatch.
    bool picks_rows = true;
    /// What a program that is built anew for each step has in common with the last.
    std::string signature;

    bool agrees_with(const Use& other) const;
  };
  struct Draw {
    std::int64_t number = 0;
    std::optional<Use> first_use{};
    bool has_other_use = false;
    bool is_redrawn = false;
  };
  struct Record {
    std::map<std::weak_ptr<const Node>, Draw, std::owner_less<>> draws{};
    std::int64_t numbers_given = 0;
  };

  static std::map<std::shared_ptr<const Node>, Use> uses_in(const Program& program,
                                                            const std::vector<Tensor>& nodes);
  Draw& edit(const std::shared_ptr<const Node>& node);

  Record record_;
  std::optional<Record> before_;
};

}  // namespace mpc
