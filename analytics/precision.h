#pragma once

// Columns of unknown scale have no bounds to declare, so the recipes keep every value near or below
// 1 by construction. A product then fits in the ring if its factors have at most 60 fraction bits
// between them.
namespace mpc::analytics {

/// The data, until it is whitened: enough to tell nearly collinear columns apart.
inline constexpr int fine_bits = 40;
/// Whatever multiplies fine data. The product must stay below 2.
inline constexpr int factor_bits = 20;
/// Values that multiply each other. The product must stay below 8.
inline constexpr int working_bits = 29;

}  // namespace mpc::analytics
