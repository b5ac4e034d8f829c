#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tercet/cost.h"
#include "tercet/program.h"
#include "tercet/session.h"
#include "tercet/tensor.h"

namespace mpc::analytics {

/// Who learned what, in the order it was first opened.
struct Disclosures {
  /// Known to every party and to the caller.
  std::vector<std::string> everyone;
  /// Opened to each party, and to the caller who acts for it.
  std::array<std::vector<std::string>, 3> parties;
  /// Opened to the caller and to no party.
  std::vector<std::string> caller;
};

/// Runs a recipe's programs, and keeps the account of what they opened and cost. An output's name
/// is what the account calls it, so recipes name outputs in words.
class Ledger {
 public:
  explicit Ledger(Session& session) : session_(&session), before_(session.cost()) {}

  /// Records something that the programs' shapes give away.
  void note_public(const std::string& fact);
  /// Session::run, on the record.
  Results run(const Program& program);
  /// Puts a program on the record once, and returns a function that runs it. For steps that repeat.
  std::function<Results()> routine(const Program& program);
  /// Computes `value` now, and returns it as a state, with `fraction_bits` if it is real. The
  /// shares last as long as the returned tensor, and do not keep what they were computed from.
  Tensor keep(const std::string& name, const Tensor& value, int fraction_bits = 0);
  /// `keep`, for a real that is `bounded_by_construction`.
  Tensor store(const std::string& name, const Tensor& value, int fraction_bits);

  Session& session() const { return *session_; }
  const Disclosures& disclosures() const { return disclosures_; }
  /// Everything since the ledger was made, with the runs that initialise states and the time that
  /// went into reading files.
  Cost cost() const;

 private:
  Session* session_;
  Cost before_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Disclosures disclosures_;
};

/// A new state of zeros, such as `Ledger::keep` returns.
Tensor blank_state(const std::string& name, const Shape& shape, Kind kind, int fraction_bits = 0);

/// The most rows that go through a network at once, which bounds the memory of its layers.
inline constexpr std::int64_t block_rows = 8192;

/// Runs a program on each batch, on the record. It builds one program for each size of batch.
class BatchLoop {
 public:
  BatchLoop(Ledger& ledger, Batches batches, std::function<Program(const Batch&)> build)
      : ledger_(&ledger), batches_(std::move(batches)), build_(std::move(build)) {}

  /// One pass, which gives each run's results to `use`.
  void run(const std::function<void(const Results&)>& use = [](const Results&) {});

 private:
  Ledger* ledger_;
  Batches batches_;
  std::function<Program(const Batch&)> build_;
  std::map<std::int64_t, std::function<Results()>> routines_;
};

}  // namespace mpc::analytics
