#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "mpc/core/strided.h"
#include "mpc/protocols/multiply.h"

namespace mpc {

/// A value in a plan: a flat run of public or secret numbers.
enum class Wire : std::uint32_t {};

/// What an op is lowered to. An op says what to compute; the planner behind this interface decides
/// the form, ring and scale of each value, and when to truncate. Results take the kind and fraction
/// bits of the node being lowered. Of two operands, at least one is secret.
class Lowering {
 public:
  Lowering() = default;
  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;
  virtual ~Lowering() = default;

  /// Element by element, on operands of one size.
  virtual Wire add(Wire x, Wire y) = 0;
  virtual Wire subtract(Wire x, Wire y) = 0;
  virtual Wire multiply(Wire x, Wire y) = 0;
  /// x * factor / divisor, for a secret x.
  virtual Wire scale(Wire x, double factor, double divisor) = 0;
  virtual Wire matmul(Wire x, Wire y, MatmulStack stack) = 0;

  /// The kernels of mpc/core/strided.h. Only `scatter` needs its operand secret.
  virtual Wire gather(Wire x, const View& view) = 0;
  virtual Wire scatter(Wire x, const View& view, std::size_t size) = 0;
  virtual Wire interleave(std::span<const Wire> parts, std::size_t blocks) = 0;
};

}  // namespace mpc
