#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mpc/core/buffer.h"
#include "mpc/core/random_stream.h"
#include "mpc/core/shares.h"
#include "mpc/core/word.h"
#include "mpc/io/columns/columns.h"
#include "tercet/array.h"
#include "tercet/cost.h"
#include "tercet/files.h"
#include "tercet/party.h"
#include "tercet/type.h"

namespace mpc {

class DaemonClient;
class Graph;

/// The values of one input.
struct Feed {
  std::string name;
  Type type;
  /// Shares come only to a daemon, from a client that has split its values.
  std::variant<Array, ColumnSource, Replicated<u64>> source;
};

struct RunRequest {
  std::shared_ptr<const Graph> graph;
  /// States whose shares are no longer needed.
  std::vector<std::string> release;
  bool profile = false;
  /// Only within one process: the key that `uniform` draws from, in place of the parties' coin.
  std::optional<StreamKey> draws{};
};

/// States to save to the parties' files in a folder, or to load from them.
struct CheckpointRequest {
  enum class Action : std::uint8_t { save, load };
  struct Entry {
    /// What the files call it, and what the parties do.
    std::string name;
    std::string state;
    Type type;
  };

  Action action = Action::load;
  std::string folder{};
  std::vector<Entry> entries{};
  /// To save.
  Metadata metadata{};
};

/// What one party gives its caller after a run.
struct RunReport {
  /// The outputs that were opened to this party.
  std::map<std::string, Array> opened;
  /// For each secret output that goes to the caller alone, freshly masked shares.
  std::map<std::string, Replicated<u64>> shares;
  /// For all three parties together.
  std::int64_t bytes = 0;
  std::int64_t rounds = 0;
  std::int64_t reruns = 0;
  /// If asked for, by `Accounts`.
  std::vector<Cost> profile;
};

/// Where a session's parties are: the one thing in which the kinds of session differ.
class Parties {
 public:
  Parties() = default;
  Parties(const Parties&) = delete;
  Parties& operator=(const Parties&) = delete;
  virtual ~Parties() = default;

  /// The party that this process is, or none if the caller acts for all three.
  virtual std::optional<Party> self() const = 0;
  /// The columns and row count of a file, which only `owner` opens.
  virtual TableInfo inspect(Party owner, const std::string& path, const CsvFormat& format) = 0;
  /// Hands values to one party that the caller acts for.
  virtual void feed(Party party, const Feed& feed) = 0;
  /// Runs at all three, and returns the report of each party that the caller acts for.
  virtual std::vector<RunReport> run(const RunRequest& request) = 0;
  /// Saves or loads at all three. A load returns the metadata, or none if there is no checkpoint.
  virtual std::optional<Metadata> checkpoint(const CheckpointRequest& request) = 0;
  /// Tells everyone the owner's public numbers. A caller that acts for the owner has them already.
  /// `call` names the function that the user called: PeerError if another party is in another.
  virtual std::vector<std::int64_t> publish(const std::string& /*call*/, Party /*owner*/,
                                            std::vector<std::int64_t> numbers) {
    return numbers;
  }
  /// The way to submit jobs, if the parties are daemons.
  virtual DaemonClient* daemons() { return nullptr; }
};

}  // namespace mpc
