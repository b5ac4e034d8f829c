#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "mpc/core/random_stream.h"
#include "mpc/core/shares.h"
#include "mpc/protocols/scheduler/channel.h"
#include "tercet/array.h"

namespace mpc {

/// What one party holds of a value: nothing, or one of the forms below.
using Value =
    std::variant<std::monostate, Array, Buffer<double>, Buffer<u64>, Additive<u64>, Replicated<u64>,
                 Additive<u128>, Replicated<u128>, Buffer<u248>, Additive<u248>, Replicated<u248>>;

enum class Form : std::uint8_t {
  clear,    ///< Array
  factors,  ///< Buffer<double>
  opened,   ///< A buffer of words
  additive,
  replicated,
};

/// How a value is held.
struct Storage {
  std::size_t size = 0;
  Form form = Form::replicated;
  /// Shares in the 128-bit ring.
  bool wide = false;
  /// Or in the 248-bit one.
  bool precise = false;
};

/// The position of a step in its plan, and so the name of the one value that it makes.
using Slot = std::size_t;

/// A run has three phases, and each ends before the next begins.
enum class Phase : std::uint8_t {
  /// Depends on no secret. Only such a step may refuse a value, so all three parties fail alike
  /// while no message is under way.
  clear,
  secret,
  /// Runs only if every range check has passed. In a plan without checks it need not wait.
  opening,
};

struct LocalContext {
  Party self;
  RandomStream* coin;
};

/// A protocol that moves rows. It is given its inputs whole, and opens a shuffled order, so it
/// cannot be tried out on zeros and must state its cost.
struct Movement {
  std::function<Task<Value>(Channel channel, const std::vector<Value>& inputs)> run;
  std::int64_t bytes = 0;
  int rounds = 0;
  /// Beyond that it costs at most what so many runs of the step's `protocol` on its first input
  /// would.
  int levels = 0;
};

/// Which elements of its inputs a local step needs for one element of its result.
enum class Reach : std::uint8_t {
  any,
  same_element,
  total,         ///< It adds up all of them.
  chunk_totals,  ///< It adds up each chunk of them.
};

struct Prelude;

/// One of `loads`, `local`, `protocol` and `movement` is set, or else both of the last two.
struct Step {
  /// What it does. Part of the plan's digest. Protocols of one name cost the same, but for
  /// openings.
  std::string name;
  std::vector<Slot> inputs{};
  /// Its node is an input, a state or a coin, and it loads that.
  bool loads = false;
  std::function<Value(LocalContext context, std::span<const Value> inputs)> local{};
  Reach reach = Reach::any;
  /// If set, gives any run of what `local` would, from its one whole input or from none.
  std::function<Value(Party self, std::span<const Value> inputs, std::size_t start,
                      std::size_t count)>
      part{};
  /// Works element by element, and is given one chunk of each input at a time; an input of one
  /// element goes whole to every chunk. Its traffic depends on the chunk's size alone.
  std::function<Task<Value>(Channel channel, const std::vector<Value>& chunk)> protocol{};
  /// What the three send in all for one element, if there are enough chunks to pace them.
  std::size_t element_bytes = 0;
  std::optional<Movement> movement{};
  Phase phase = Phase::secret;
  Storage result{};
  /// The position in the graph of the node that it serves; none for the steps of the verdict.
  std::optional<std::size_t> node{};
  /// If set, `inputs` go to these steps first.
  std::shared_ptr<const Prelude> prelude{};
};

}  // namespace mpc
