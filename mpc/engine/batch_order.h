#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

// How `Batches` picks rows. A daemon follows it, to tell a batch from rows that its client chose.
namespace mpc {

/// How the name of the public input that holds a batch's rows starts.
inline constexpr std::string_view batch_rows_prefix = "batch/rows#";
/// The program whose one output, drawn from the parties' coin, orders the rows of a pass.
inline constexpr std::string_view batch_order_program = "batches/order";

/// The rows in the order of those draws.
inline std::vector<std::int64_t> batch_order(const std::vector<double>& draws) {
  std::vector<std::int64_t> order(draws.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return draws[row]; });
  return order;
}

}  // namespace mpc
