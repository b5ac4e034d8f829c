#pragma once

#include "mpc/core/kernels/stacked_product.h"
#include "mpc/core/shares.h"
#include "tercet/party.h"

// Products of replicated shares. They need no communication, and give additive shares, which can be
// summed further before one truncation or resharing pays for them all.
namespace mpc {

/// x * y, element by element.
template <Word W>
Additive<W> multiply(const Replicated<W>& x, const Replicated<W>& y);

/// The ring product of two stacks of plain matrices.
template <Word W>
Buffer<W> matrix_product(const Buffer<W>& x, const Buffer<W>& y, const MatmulStack& stack);

/// x y, exact in the whole ring, for two matrix products at each party.
template <Word W>
Additive<W> matrix_multiply(const Replicated<W>& x, const Replicated<W>& y,
                            const MatmulStack& stack);

/// 2 x y, for one matrix product at each party. The truncation that follows removes the factor.
template <Word W>
Additive<W> doubled_matrix_multiply(Party self, const Replicated<W>& x, const Replicated<W>& y,
                                    const MatmulStack& stack);

}  // namespace mpc
