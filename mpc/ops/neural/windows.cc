#include "mpc/ops/neural/windows.h"

#include <fmt/format.h>

#include <algorithm>

#include "mpc/ops/builtin.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::int64_t largest_setting = 1 << 20;

void require_sizes(std::string_view what, const Ints& sizes, std::int64_t least) {
  const auto allowed = [=](std::int64_t size) { return size >= least && size <= largest_setting; };
  if (sizes.size() == 2 && std::ranges::all_of(sizes, allowed)) return;
  throw InputError(fmt::format("{} is {}, but must be a height and a width from {} to {}", what,
                               to_string(sizes), least, largest_setting));
}

void require_images(std::string_view function, const Tensor& x) {
  if (x.shape().rank() == 4) return;
  throw ShapeError(
      fmt::format("{}: argument 'x' has shape {}, but must be [batch, channels, height, width]",
                  function, to_string(x.shape())));
}

}  // namespace

Windows::Windows(const Shape& images, const Ints& window, const Ints& strides,
                 const Ints& dilations) {
  if (images.rank() != 4)
    throw ShapeError(fmt::format("shape {} is not that of images", to_string(images)));
  require_sizes("the window", window, 1);
  require_sizes("the stride", strides, 1);
  require_sizes("the dilation", dilations, 1);
  for (std::size_t i = 0; i < 2; ++i) {
    const std::int64_t slack = images.extents()[2 + i] - (window[i] - 1) * dilations[i] - 1;
    if (slack < 0) {
      throw ShapeError(
          fmt::format("a window of {} with dilation {} does not fit images of shape {}",
                      to_string(window), to_string(dilations), to_string(images)));
    }
    const std::int64_t pitch = i == 0 ? images[3] : 1;
    window_step[i] = strides[i] * pitch;
    element_step[i] = dilations[i] * pitch;
    count[i] = slack / strides[i] + 1;
  }
}

Tensor zero_padded(std::string_view function, const Tensor& x, Size2d padding) {
  require_images(function, x);
  require_sizes(fmt::format("{}: the padding", function), as_ints(padding), 0);
  Tensor padded = x;
  for (const std::int64_t axis : {2, 3}) {
    const std::int64_t margin = as_ints(padding)[axis - 2];
    const std::int64_t stop = margin + x.shape()[axis];
    if (margin == 0) continue;
    padded = apply(ops::pad(), {padded},
                   {{"axis", axis}, {"start", margin}, {"stop", stop}, {"extent", stop + margin}});
  }
  return padded;
}

}  // namespace mpc
