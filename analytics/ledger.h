#pragma once

#include <array>
#include <string>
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
  /// Computes a real `value` now, and returns it as shares with `fraction_bits`. They last as long
  /// as the returned tensor, and do not keep what they were computed from.
  Tensor store(const std::string& name, const Tensor& value, int fraction_bits);

  const Disclosures& disclosures() const { return disclosures_; }
  /// Everything since the ledger was made, with the runs that initialise states.
  Cost cost() const;

 private:
  Session* session_;
  Cost before_;
  Disclosures disclosures_;
};

}  // namespace mpc::analytics
