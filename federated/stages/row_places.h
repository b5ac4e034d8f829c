#pragma once

#include <cstdint>
#include <optional>

#include "mpc/graph/node.h"
#include "mpc/ops/op_classes.h"

// Follows a contributor's rows through the ops of its work.
namespace mpc::federated {

/// Where in a tensor the rows of the padded inputs of one length are. The element at row-major
/// position p comes from row `first + step * (p / stride % count)`.
struct RowPlaces {
  std::int64_t length = 0;
  std::int64_t first = 0;
  std::int64_t step = 1;
  /// Or 0 if the rows are scattered, and then `first` only tells such tensors apart.
  std::int64_t count = 0;
  std::int64_t stride = 1;

  friend bool operator==(const RowPlaces&, const RowPlaces&) = default;
};

/// What an op does with the rows of one operand.
struct RowFate {
  enum class Kind : std::uint8_t {
    kept,     ///< They are at `places` of the result.
    reduced,  ///< It reduces over them. For a product, `places` is along the inner axis.
    dropped,  ///< It takes only the first row, which every contributor has.
    mixed,    ///< Anything else.
  };
  Kind kind = Kind::mixed;
  RowPlaces places{};
};

RowFate fate_of_rows(const Node& node, std::size_t operand, const RowPlaces& places);

/// Whether a step along that axis can lead to another row.
bool runs_along(const RowPlaces& places, const Shape& shape, std::int64_t axis);

}  // namespace mpc::federated
