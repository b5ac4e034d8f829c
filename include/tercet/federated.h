#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tercet/dictionary.h"
#include "tercet/session.h"

// Computations on the total of what many contributors hold. docs/federated.md is the guide.
namespace mpc {

/// How a contributor's rows, along the first axis, must fit an input.
enum class Rows : std::uint8_t {
  exactly,  ///< As many as the input has.
  at_most,  ///< Fewer are padded with zeros, which `rows_present` tells apart. More are refused.
  first,    ///< The same, but rows past the last are left out.
};

/// How a contributor's input is declared. All of it is public.
struct ContributorInputOptions {
  /// The contributor checks its values against these. In a round with noise it clips them.
  Bounds bounds{};
  Kind kind = Kind::real;
  Rows rows = Rows::exactly;
  /// Of a CSV file. Contributors can bring one of several columns only if they are named.
  std::vector<std::string> columns{};
  /// Multiplies each value, from a file or from memory, before the bounds are checked.
  double scale = 1;
  /// The data is text, and the input holds its ids, which sets the kind and the bounds. A blocked
  /// word has the id of an unknown one.
  std::optional<Dictionary> dictionary{};
  /// For reals. From 1 to 30 makes their totals fixed point, which halves what is sent.
  int fraction_bits = precise;
};

/// One contributor's data. It computes on that by itself, and only totals leave it.
Tensor contributor_input(const std::string& name, const Shape& shape,
                         const ContributorInputOptions& options = {});
/// For each row of a contributor input, the integer 1 if the contributor has it and 0 for padding.
/// A computation that the padding would change is refused until it is masked with this.
Tensor rows_present(const Tensor& input);

/// What one contribution to a total may be. The parties drop any that is not so.
struct AggregateOptions {
  /// A contributor clips each element to these. By default those of the value; some must be known.
  Bounds bounds{};
  /// A contributor scales its value down to this Euclidean norm.
  std::optional<double> clip_norm{};
  /// One 1 among zeros along the last axis. A value straight from `one_hot` is always held to that.
  bool one_hot = false;
  std::string name{};
};

/// The secret total of x over a round's valid contributors.
Tensor federated_sum(const Tensor& x, const AggregateOptions& options = {});
/// That total over `contributor_count()`.
Tensor federated_mean(const Tensor& x, const AggregateOptions& options = {});
/// The public number of a round's valid contributors.
Tensor contributor_count();

/// Differential privacy for one round, against any change in one contributor's data.
struct Privacy {
  double epsilon = 0;
  double delta = 0;
};

struct FederatedOptions {
  /// Required. A round with fewer valid contributions releases nothing. On daemons, an operator's
  /// floor holds if it is higher, and that is 5 by default.
  std::int64_t min_contributors = 0;
  /// The most that a round takes. Totals are proven to fit for this many.
  std::int64_t max_contributors = 1'000'000;
  /// The values that contributors may use, such as `model.state_dict()`. They are REVEALED to every
  /// contributor and party.
  StateDict broadcast{};
  /// Adds noise to every total.
  std::optional<Privacy> privacy{};
};

/// What one holder has for each contributor input: values, a file, or text for a dictionary. The
/// entry "" serves each input that has none of its own.
using ContributorData = std::map<std::string, std::variant<Array, File, std::vector<std::string>>>;

/// A party's data of any length. Each block of rows that fills the inputs acts as one contributor.
struct StreamedData {
  Party owner;
  ContributorData data;
};

struct RoundOptions {
  /// Not on daemons, where contributors come by themselves: each one's data.
  std::vector<ContributorData> contributors{};
  /// In place of contributors. On daemons a file's path names a dataset.
  std::vector<StreamedData> streams{};
  /// On daemons: who may contribute, and for how long.
  std::string population = "default";
  std::chrono::seconds deadline{600};
  /// The round closes early once this many valid contributions are in.
  std::optional<std::int64_t> target{};
};

/// The type of a round, (state, data) -> (state, outputs), with each part by name.
struct FederatedSignature {
  std::map<std::string, Type> state;
  std::map<std::string, Type> data;
  std::map<std::string, Type> outputs;

  friend bool operator==(const FederatedSignature&, const FederatedSignature&) = default;
};
std::string to_string(const FederatedSignature& signature);

/// A round in seven programs. docs/federated.md names what each reads and reveals.
struct MapReduceForm {
  /// Opens what is broadcast.
  Program prepare;
  /// One contributor's, in the clear.
  Program work;
  /// Clears the totals.
  Program zero;
  /// Checks a batch of uploads on shares, and adds the valid ones.
  Program accumulate;
  /// Adds a partial total from each party: its noise, or that of its streams.
  Program merge;
  /// Turns the totals into the values of the aggregates.
  Program report;
  /// Makes the next state and the outputs.
  Program update;
};

/// The same round in five.
struct DistributeAggregateForm {
  /// Clears the totals, and computes what is to be broadcast.
  Program server_prepare;
  /// Opens that.
  Program server_to_client_broadcast;
  Program client_work;
  /// Accumulates a batch, merges and reports. It may be repeated.
  Program client_to_server_aggregation;
  Program server_result;
};

/// A named round: an ordinary program whose graph has contributor inputs and aggregates. It is
/// immutable and cheap to copy.
class FederatedComputation {
 public:
  /// The name matches \w+(/\w+)*. Throws InputError, naming the op, unless the program splits into
  /// the two forms and bounds prove that all that the parties compute is in range.
  FederatedComputation(const std::string& name, const Program& round,
                       const FederatedOptions& options);

  const std::string& name() const;
  /// The program as it was given.
  const Program& computation() const;
  const FederatedSignature& type_signature() const;
  const MapReduceForm& map_reduce_form() const;
  const DistributeAggregateForm& distribute_aggregate_form() const;
  /// Of the computation, its options and its name together.
  std::size_t hash() const;
  friend bool operator==(const FederatedComputation& left, const FederatedComputation& right);

  /// Runs one round, and returns its outputs with the count "contributors". The state lives in the
  /// session, or under `connect` at the daemons. Throws PolicyError if too few contribute.
  Results operator()(Session& session, const RoundOptions& options = {}) const;
  /// One round as a job, for `Session::submit` or `Job::write`.
  Job job(const RoundOptions& options = {}) const;

 private:
  struct Contents;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace mpc

template <>
struct std::hash<mpc::FederatedComputation> {
  std::size_t operator()(const mpc::FederatedComputation& computation) const {
    return computation.hash();
  }
};
