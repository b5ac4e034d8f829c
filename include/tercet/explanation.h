#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "tercet/party.h"
#include "tercet/type.h"

namespace mpc {

/// What a program reads, reveals and costs, from `Program::explain`. It follows from public types
/// alone. Bytes and rounds are counted as in `Cost`, and are exact unless it `sorts`.
struct Explanation {
  /// How an op is kept from wrapping around.
  enum class Mode : std::uint8_t {
    proven,   ///< Its bounds show that 64 bits are enough.
    wide,     ///< It works in the 128-bit ring, or on precise reals.
    guarded,  ///< It works in 64 bits, and the range guard screens its operands.
  };

  /// One node of the program as the passes leave it, under the fast plan.
  struct Op {
    /// "mpc_mean", or "mpc_mean 'loss'" if it has a name.
    std::string name;
    Type type;
    Mode mode = Mode::proven;
    /// Whether it has an exact check of its arguments or its result.
    bool checked = false;
    /// With those of rounding, checking and revealing its result.
    std::int64_t bytes = 0;
    /// The rounds that it takes part in. Independent ops share rounds.
    std::int64_t rounds = 0;
  };

  /// Something that must be fed.
  struct Input {
    std::string name;
    Type type;
    /// None for a public input, which every party feeds.
    std::optional<Party> owner;
    /// What sharing it adds to the first run after each feed.
    std::int64_t bytes = 0;
  };

  /// Something that a run can reveal.
  struct Opening {
    enum class What : std::uint8_t {
      output,          ///< A value named in `Program::reveal`.
      guard_flag,      ///< One bit: whether the fast plan was enough.
      failed_check,    ///< Which exact check failed first, if any did.
      shuffled_order,  ///< A sort's order of shuffled rows, which is uniformly random.
    };
    What what = What::output;
    /// An output's name, or else a description in words.
    std::string name;
    /// Ascending; empty for the caller alone.
    std::vector<Party> to;
  };

  /// How an output that is a precise real is held to its promise.
  struct Accuracy {
    std::string output;
    /// The most that it is off, beyond what doubles would lose. None if each run checks that.
    std::optional<double> error;
  };

  /// A change that a pass made to the program, or one that it matched and had to skip.
  struct Rewrite {
    std::string pass;
    /// The op that was to be replaced, named as in `Op`.
    std::string op;
    bool skipped = false;
    /// What took its place, or why nothing did.
    std::string detail;
  };

  /// What a run takes.
  struct Forecast {
    std::int64_t rounds = 0;
    std::int64_t bytes = 0;
    /// An estimate of the most bytes that one party holds at once for this program.
    std::int64_t peak_memory = 0;
  };

  /// The program's name.
  std::string program;
  /// Operands before their users.
  std::vector<Op> ops{};
  std::vector<Input> inputs{};
  /// Those of the runs that give its states their initial values are among them.
  std::vector<Opening> openings{};
  std::vector<Accuracy> accuracies{};
  /// In the order in which the passes came to them.
  std::vector<Rewrite> rewrites{};

  /// A run under the fast plan, whose inputs are shared already.
  Forecast fast{};
  /// If it has guards: the run in which they trip, which starts fast and is repeated exact.
  std::optional<Forecast> tripped{};
  /// If it has guards: every run after that one.
  std::optional<Forecast> exact{};
  /// What a run takes in addition if all its secret inputs are newly fed.
  Forecast sharing{};
  /// If it is cheaper: a run with 16 fraction bits stated for every precise input and state.
  std::optional<Forecast> in_fixed_point{};
  /// If it is cheaper: a run with bounds of 1000 declared for every secret input that has none.
  std::optional<Forecast> with_bounds{};
  /// A sort's traffic is random. Bytes and rounds are then upper bounds, but for a chance of 2^-40
  /// for each sort.
  bool sorts = false;
};

/// A report for people. In a long program it folds alike ops together, and lists the costliest.
std::string to_string(const Explanation& explanation);
std::ostream& operator<<(std::ostream& out, const Explanation& explanation);

}  // namespace mpc
