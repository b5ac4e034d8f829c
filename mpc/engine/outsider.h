#pragma once

#include <array>
#include <string>

#include "mpc/core/shares.h"
#include "tercet/array.h"
#include "tercet/type.h"

// What a client outside the three does with shares.
namespace mpc {

/// Fresh shares of finite `values`, for each party in turn.
std::array<Replicated<u64>, 3> split_values(const Array& values, int fraction_bits);

/// The values of the three parties' shares. Each share comes from two of them, and a PeerError
/// names the two that differ.
Array open_shares(const std::string& name, const Type& type,
                  const std::array<Replicated<u64>, 3>& shares);

}  // namespace mpc
