#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/core/precise.h"
#include "mpc/engine/parties.h"
#include "mpc/graph/graph.h"
#include "mpc/planner/plan.h"
#include "mpc/protocols/scheduler/scheduler.h"
#include "mpc/protocols/suite.h"

namespace mpc {

/// The values of a feed, with the shape and kind of its type. Throws InputError or ShapeError,
/// naming the input, for values that the type does not allow.
Array checked_values(const Feed& feed);
/// `values` as reals, or as integers if they are whole.
Array as_kind(const Array& values, Kind kind);
/// Throws the InputError for an input that `party` has not fed.
[[noreturn]] void refuse_unfed(const Graph& graph, const Node& input, const std::string& party);
/// How a run holds a secret of that type, and the way between that and how it is kept.
Storage storage_of(const Type& type);
Value for_a_run(const Replicated<u64>& shares, const Type& type);
Replicated<u64> at_rest(const Value& shares);
/// The bytes of one party's shares of a tensor, or of its values if it is public.
inline std::int64_t memory_of(const Type& type) {
  return static_cast<std::int64_t>(stored_words(type)) * (type.secret ? 16 : 8);
}

/// One party's inputs: what it was fed, and its shares of every secret input. An owner shares an
/// input once, in the first run that reads it after it was fed.
class Inputs {
 public:
  using Notices = std::array<std::vector<std::byte>, 3>;

  explicit Inputs(Party self) : self_(self) {}

  void feed(const Feed& feed);
  void feed_shares(const std::string& name, const Type& type, Party owner, Replicated<u64> shares);
  void release(const std::string& name);
  /// The bytes of all that it holds.
  std::int64_t memory() const;

  /// For each input of `graph` that this party feeds, whether it is missing, new or shared.
  std::vector<std::byte> notice(const Graph& graph) const;
  /// A digest of a public input's values; all zeros if it is missing.
  Digest public_digest(const Node& input) const;
  /// Throws InputError if the parties' notices say that an input is missing.
  static void require_fed(const Graph& graph, const Notices& notices, const Transport& transport);
  /// Shares the inputs that the notices call new.
  void share_new(const Graph& graph, const Notices& notices, const ProtocolSuite& suite,
                 Scheduler& scheduler);

  Value load(const Node& input) const;

 private:
  struct Fed {
    Type type;
    /// Dropped once a secret has been shared.
    std::optional<Array> values;
    Digest digest{};
  };

  const Fed* find(const Node& input) const;

  Party self_;
  /// By name and secrecy.
  std::map<std::pair<std::string, bool>, Fed> fed_;
  /// By name and owner.
  std::map<std::pair<std::string, std::optional<Party>>, Replicated<u64>> shares_;
};

}  // namespace mpc
