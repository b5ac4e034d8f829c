#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/array.h"
#include "tercet/batches.h"
#include "tercet/cost.h"
#include "tercet/files.h"
#include "tercet/job.h"
#include "tercet/link.h"
#include "tercet/party.h"
#include "tercet/profile.h"
#include "tercet/program.h"
#include "tercet/sources.h"
#include "tercet/tensor.h"

namespace mpc {

// These are in tercet/table.h.
class Column;
class DataFrame;
class Series;
class Table;

/// What one run revealed to this caller.
class Results {
 public:
  /// For the library's own use.
  Results(std::map<std::string, Array> values, Cost cost, std::optional<Profile> profile = {});

  /// Whether this caller was among the recipients of `name`.
  bool has(const std::string& name) const;
  /// All the names of which that is so, in alphabetical order.
  std::vector<std::string> names() const;
  /// The value revealed under `name`. Throws InputError if this caller did not receive it.
  Array at(const std::string& name) const;
  const Cost& cost() const { return cost_; }
  /// The cost of each op. Throws InputError unless the run was asked for a profile.
  Profile profile() const;

 private:
  std::map<std::string, Array> values_;
  Cost cost_;
  std::optional<Profile> profile_;
};

struct SimulateOptions {
  /// Makes every share and rounding repeatable. Without it the keys are random.
  std::optional<std::uint64_t> seed{};
  /// Shadows the session in double precision. A run then throws RangeError, and stores nothing, at
  /// the first op or input whose value strays from its shadow. Only `Session::simulate` offers it.
  bool check = false;
  /// A real strays if it is further than absolute + relative * |shadow| from its shadow.
  double absolute_tolerance = 1e-3;
  double relative_tolerance = 1e-3;
};

struct CleartextOptions {
  /// Makes `uniform` draw what it draws in `Session::simulate` with this seed.
  std::optional<std::uint64_t> seed{};
};

struct RunOptions {
  /// Measures each op, for `Results::profile`. Under `join` each party chooses for itself.
  bool profile = false;
};

struct LocalOptions {
  /// What messages call the parties, beside their numbers.
  std::array<std::string, 3> names{};
  /// What carries the messages among the three parties.
  LinkKind link = LinkKind::grpc;
};

/// How a table is declared. All of it is public.
struct TableOptions {
  /// The party that has it. Under `join` it is required, and elsewhere it is party 0 unless stated.
  std::optional<Party> owner{};
  /// By column. The owner checks its values against them, and they make everything cheaper.
  std::map<std::string, Bounds> bounds{};
  /// The columns of a file that are read exactly, as integers. Its other numbers are reals.
  std::vector<std::string> integers{};
  /// From 1 to 40 makes its reals fixed point.
  int fraction_bits = precise;
  /// The most different texts that a column may have, if it is revealed or grouped by.
  std::int64_t max_categories = 1000;
};

/// Three parties and the shares they hold. Only a session communicates. Use it from one thread at a
/// time. A forked process that uses its parent's session gets an InputError.
class Session {
 public:
  /// Three threads of this process, running the real protocols over an in-memory network.
  static Session simulate(const SimulateOptions& options = {});
  /// Three child processes with throwaway keys, linked by mutual TLS on loopback. They end with
  /// the session, or with this process.
  static Session local(const LocalOptions& options = {});
  /// This process as the party that the file describes. It waits for the other two, which must make
  /// the same calls in the same order, except for feeding their own inputs.
  static Session join(const std::string& party_toml);
  /// Three running daemons, as the client that the file describes. There, a path names a dataset
  /// ("OWNER:NAME") or a stored model, values are split before they leave this process, and a run
  /// that lacks the operators' approval throws PolicyError.
  static Session connect(const std::string& client_toml);
  /// NOT SECURE: no parties and no shares. This process sees all the data, and computes on it in
  /// double precision, to give the numbers that a secure run can be compared with.
  static Session cleartext(const CleartextOptions& options = {});

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// The party that this process is under `join`. Otherwise none: the caller acts for all three.
  std::optional<Party> party() const;
  /// Whether this caller supplies the data of `party`.
  bool owns(Party party) const;
  /// Whether this caller must feed `input`. Everyone feeds a public input.
  bool owns(const Tensor& input) const;

  /// Splits `values` into shares now. Under `join` the owner is required, and the other parties
  /// pass no data and learn the shape and kind; elsewhere the owner is party 0 unless stated.
  Tensor share(const Array& values, const InputOptions& options = {});
  /// What a party that is not the owner calls under `join`.
  Tensor share(const InputOptions& options) { return share(Array(), options); }
  /// Tells every party the owner's `number`, such as a row count. The others' argument is ignored.
  std::int64_t publish(Party owner, std::int64_t number = 0);

  /// A lazy secret table. Its row count and its columns' names and types are public, and a column
  /// is shared by the first run that reads it. On daemons a path names a dataset. Under `join`, the
  /// parties that are not the owner pass `DataFrame()`.
  Table table(const DataFrame& frame, const TableOptions& options = {});
  Table table(const File& file, const TableOptions& options = {});
  Table table(const std::string& path, const TableOptions& options = {});

  /// Gives an input its values for all later runs, until it is fed again. They are checked now and
  /// shared once, by the next run that reads them. A vector fills a one-column or one-row matrix.
  void feed(const Tensor& input, const Array& values);
  /// The same from a file, with one row for each index of the input's first axis. An array file
  /// need only match that extent and the size: [60000, 28, 28] fills [60000, 784].
  void feed(const Tensor& input, const File& file);
  void feed(const Tensor& input, const std::string& path) { feed(input, File{.path = path}); }

  /// Cuts secrets with equally many rows into aligned batches. They are shared once, and a batch is
  /// then picked from the shares without a message. A computed tensor is computed once, now.
  Batches batches(std::vector<Tensor> data, std::int64_t batch_size,
                  const BatchOptions& options = {}) {
    return {*this, std::move(data), batch_size, options};
  }

  /// Runs `program` once. Its updates take effect together, and only if the run succeeds.
  Results run(const Program& program, const RunOptions& options = {});
  /// Computes and opens one value. Under `join` the recipients are required, and a party that is
  /// not among them gets an empty array. A later reveal does not compute it again, unless it
  /// depends on an input that is fed, a state or a random draw.
  Array reveal(const Tensor& value, const RevealOptions& options = {});
  /// The same for the rows of a table or a column. It does not show where they lay among its
  /// places.
  DataFrame reveal(const Table& table, const RevealOptions& options = {});
  Series reveal(const Column& column, const RevealOptions& options = {});

  /// Has each party write its shares of the states in `parts` to a file of its own in the folder
  /// `path`, replacing the checkpoint there. Nothing is opened. No two parts may use the same name.
  /// If a party fails or crashes, the earlier checkpoint still loads. Under `join` each file is
  /// sealed with its party's store key.
  void save(const std::string& path, const std::vector<StateDict>& parts,
            const SaveOptions& options = {});
  /// Gives the states in `parts` the values saved under their names, and returns the metadata. The
  /// checkpoint may hold more. If it throws, no state has changed.
  Metadata load(const std::string& path, const std::vector<StateDict>& parts);
  /// The metadata of the checkpoint that `load` would read, or none if no save to `path` has been
  /// completed. A damaged checkpoint is an error, as for `load`.
  std::optional<Metadata> find_checkpoint(const std::string& path);
  /// Opens `tensors` to `recipient` alone, in one run, and writes them to the safetensors file
  /// `path`. Under `join` only the recipient writes, and the others' `path` is ignored.
  void reveal_safetensors(const std::string& path, const StateDict& tensors, Party recipient);

  /// Only under `connect`: hands `job` to the daemons, and returns its id. It runs once all three
  /// operators have approved it, whether or not this session lasts.
  std::string submit(const Job& job);
  /// Waits for a job of this client's to end, through any restart of a daemon, and returns what it
  /// revealed to the caller. Throws the job's error if it failed.
  Results wait(const std::string& job);

  /// The total of this session's runs, less those that ended in an error.
  Cost cost() const;

  /// For the library's own use.
  class Impl;
  explicit Session(std::unique_ptr<Impl> impl);
  Impl& impl() const;

 private:
  std::unique_ptr<Impl> impl_;
};

/// Runs `body` as each of the three parties, on three threads, under the rules of `Session::join`,
/// and rethrows the first error. So a unit test finds a party that touches data it does not own.
void simulate_parties(const std::function<void(Session&)>& body,
                      const SimulateOptions& options = {});

}  // namespace mpc
