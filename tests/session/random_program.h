#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "mpc/graph/op_def.h"
#include "session/enclosure.h"
#include "tercet/session.h"

namespace mpc::testing {

/// A seeded program over the registered ops, with inputs from 1e-4 to 1e12, with and without
/// bounds, and what a run of it may give.
class RandomProgram {
 public:
  struct Value {
    Tensor tensor;
    Enclosure enclosure;
    bool used = false;
  };

  /// Feeds the inputs to `session`.
  RandomProgram(std::uint64_t seed, Session& session);

  /// Reveals each value that no op uses, under its position.
  Program program() const;
  const std::vector<Value>& values() const { return values_; }
  /// Every argument is in its domain, every factor at most 1e9, and every value at most 1e12.
  bool must_succeed() const { return tame_ && !doomed_; }
  /// The last op has an argument outside its domain, or overflows an integer.
  bool must_fail() const { return doomed_.has_value(); }
  std::string listing() const;
  /// Whether programs hold the parts of this fused op, and leave it to the passes.
  static bool is_written_out(const OpDef& op);

 private:
  bool chance(double probability);
  double magnitude(double from, double to);
  std::size_t new_input(const Shape& shape, bool may_be_public);
  std::size_t operand(const Shape& shape, bool first);
  std::optional<std::size_t> add(const OpDef& op, const std::vector<std::size_t>& operands,
                                 const Attributes& attributes);
  bool is_tame(const Node& node, const std::vector<Enclosure>& operands,
               const Enclosure& result) const;
  std::optional<std::size_t> add_unfused(const OpDef& op, const std::vector<std::size_t>& operands,
                                         const Attributes& attributes);
  void add_random_op();

  std::mt19937_64 random_;
  Session* session_;
  /// Ops that would leave the tame range are turned down, so that long programs test for refusals.
  bool stay_tame_ = chance(0.6);
  double declared_share_ = static_cast<double>(random_() % 3) / 2;
  std::vector<Value> values_;
  bool tame_ = true;
  std::optional<Tensor> doomed_;
};

}  // namespace mpc::testing
