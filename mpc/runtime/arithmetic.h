#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "mpc/graph/lowering.h"
#include "mpc/runtime/wires.h"

namespace mpc {

/// Lowers arithmetic to steps, and truncates and reshares as late as the bounds allow: a product
/// stays additive, with its excess fraction bits, through every linear step that provably fits.
class Arithmetic final : public Lowering {
 public:
  explicit Arithmetic(Wires& wires) : wires_(wires) {}

  Wire add(Wire x, Wire y) override;
  Wire subtract(Wire x, Wire y) override;
  Wire multiply(Wire x, Wire y) override;
  Wire scale(Wire x, double factor, double divisor) override;
  Wire matmul(Wire x, Wire y, MatmulStack stack) override;
  Wire gather(Wire x, const View& view) override;
  Wire scatter(Wire x, const View& view, std::size_t size) override;
  Wire interleave(std::span<const Wire> parts, std::size_t blocks) override;

 private:
  using BoundsRule = std::function<Bounds(const std::vector<Wire>&)>;

  WireInfo result(WireInfo info, const Bounds& bounds);
  WireInfo align_all(std::vector<Wire>& operands, const BoundsRule& rule);
  Wire keep_if_proven(Wire x, const Bounds& factor);
  Wire product(Wire x, Wire y, std::optional<MatmulStack> stack);
  Wire times_public(Wire x, Wire factors);
  Wire scale_by_protocol(Wire x, Slot factors, double divisor, const Bounds& bounds);
  Wire public_matmul(Wire x, Wire y, MatmulStack stack);

  Wires& wires_;
};

}  // namespace mpc
