#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "mpc/core/axes.h"
#include "tercet/nn.h"

// What convolution and pooling share: a window that slides over images.
namespace mpc {

/// For the height, and then the width.
struct Windows {
  /// Throws ShapeError or InputError unless at least one window fits an image.
  Windows(const Shape& images, const Ints& window, const Ints& strides, const Ints& dilations);

  /// How far apart, in an image, neighbouring windows are, and neighbours within a window.
  std::array<std::int64_t, 2> window_step{};
  std::array<std::int64_t, 2> element_step{};
  /// How many windows there are.
  std::array<std::int64_t, 2> count{};
};

inline Ints as_ints(Size2d size) { return {size.height, size.width}; }

/// Images with zeros on each side. Throws ShapeError, naming the function, unless x has four axes.
Tensor zero_padded(std::string_view function, const Tensor& x, Size2d padding);

}  // namespace mpc
