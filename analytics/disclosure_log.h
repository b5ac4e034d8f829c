#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tercet/analytics.h"
#include "tercet/cost.h"
#include "tercet/program.h"
#include "tercet/session.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

inline RevealOptions to_everyone() { return {.to = {all_parties.begin(), all_parties.end()}}; }

/// A single number, or NaN at a party that it was not opened to. No call of the session may depend
/// on it but through `DisclosureLog::announce`.
double number_if_opened(const Results& results, const std::string& name);

/// Runs a recipe's programs, and keeps the account of what they opened and cost. An output's name
/// is what the account calls it, so recipes name outputs in words.
class DisclosureLog {
 public:
  /// For a caller who acts for all three parties.
  explicit DisclosureLog(Session& session) : session_(&session), before_(session.cost()) {}
  /// For a call of the library, which may name parties to be told what a caller would be.
  DisclosureLog(Session& session, RevealOptions caller) : DisclosureLog(session) {
    caller_ = std::move(caller);
  }
  /// For one party's side of a job. Whatever `approved` lacks is refused with PolicyError when it
  /// is put on the record, and so before it is opened.
  DisclosureLog(Session& session, const Disclosures& approved) : DisclosureLog(session) {
    approved_ = approved;
  }

  /// Whether this is one party's side of a job, whose errors go to the others and to the client.
  bool in_job() const { return approved_.has_value(); }

  /// Records something that the programs' shapes or the recipe's course give away.
  void note_public(const std::string& fact);
  /// Records something that a party will tell a daemon's client. Any other caller sees it anyway.
  void note_passed_on(const std::string& fact);
  /// Tells everyone, on the record, whether `fact` holds as `owner` sees it.
  bool announce(const std::string& fact, Party owner, bool holds);
  /// Session::run, on the record.
  Results run(const Program& program);
  /// Puts a program on the record once, and returns a function that runs it. For steps that repeat.
  std::function<Results()> routine(const Program& program);
  /// Computes `value` now, and returns it as a state, with `fraction_bits` if it is real. The
  /// shares last as long as the returned tensor, and do not keep what they were computed from.
  Tensor keep(const std::string& name, const Tensor& value, int fraction_bits = 0);
  /// `keep` for several in one run, each with its own fraction bits.
  std::vector<Tensor> keep_all(const std::string& name, const std::vector<Tensor>& values);
  /// `keep`, for a real that is `bounded_by_construction`.
  Tensor store(const std::string& name, const Tensor& value, int fraction_bits);

  const RevealOptions& to_caller() const { return caller_; }
  Session& session() const { return *session_; }
  const Disclosures& disclosures() const { return disclosures_; }
  /// Everything since the disclosure log was made, with the runs that initialise states and the
  /// time that went into reading files.
  Cost cost() const;

 private:
  void record(const std::string& name, const std::vector<Party>& to);

  Session* session_;
  std::optional<Disclosures> approved_;
  RevealOptions caller_;
  Cost before_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Disclosures disclosures_;
};

/// A new state of zeros, such as `DisclosureLog::keep` returns.
Tensor blank_state(const std::string& name, const Shape& shape, Kind kind, int fraction_bits = 0);

/// One column of a matrix, as a vector.
Tensor column_of(const Tensor& matrix, std::int64_t column);

/// The most rows that go through a network at once, which bounds the memory of its layers.
inline constexpr std::int64_t block_rows = 8192;

/// Runs a program on each batch, on the record. It builds one program for each size of batch.
class BatchLoop {
 public:
  BatchLoop(DisclosureLog& disclosure_log, Batches batches,
            std::function<Program(const Batch&)> build)
      : disclosure_log_(&disclosure_log), batches_(std::move(batches)), build_(std::move(build)) {}

  /// One pass, which gives each run's results to `use`.
  void run(const std::function<void(const Results&)>& use = [](const Results&) {});

 private:
  DisclosureLog* disclosure_log_;
  Batches batches_;
  std::function<Program(const Batch&)> build_;
  std::map<std::int64_t, std::function<Results()>> routines_;
};

}  // namespace mpc::analytics
