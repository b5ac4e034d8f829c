#include "mpc/ops/random/sample.h"

#include <fmt/format.h>

#include <limits>
#include <numeric>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"
#include "tercet/math.h"

namespace mpc {
namespace {

bool broadcasts_to(const Shape& from, const Shape& to) {
  const std::int64_t added = to.rank() - from.rank();
  for (std::int64_t axis = 0; added >= 0 && axis < from.rank(); ++axis) {
    if (from[axis] != 1 && from[axis] != to[axis + added]) return false;
  }
  return added >= 0;
}

// A constant that no secret of this type lies above, or below.
Tensor end_of(const Type& type, bool highest) {
  const Bounds bounds =
      clamped(padded(held_bounds(type), type.fraction_bits), computable(type.fraction_bits));
  const double end = highest ? bounds.high() : bounds.low();
  if (type.kind == Kind::real) return constant(end);
  return constant(end < 0x1p63 ? static_cast<std::int64_t>(end)
                               : std::numeric_limits<std::int64_t>::max());
}

}  // namespace

void require_mask(const Tensor& mask, std::string_view function, std::string_view argument) {
  if (mask.type().secret && mask.type().kind == Kind::bit) return;
  throw InputError(fmt::format("{}: '{}' is a {}, but must hold secret bits: compare a secret",
                               function, argument, to_string(mask.type())));
}

void require_secret_vector(const Tensor& x, std::string_view function) {
  require_secret_number(x, function, "x");
  if (x.shape().rank() == 1) return;
  throw ShapeError(fmt::format("{}: x is {}, but must be a vector: slice or reshape it", function,
                               to_string(x.shape())));
}

// A fixed-point division is good to a millionth, so the whole part is taken out and the rest
// divided again.
Tensor mean_of(const Tensor& total, const Tensor& count) {
  const Tensor quotient = total / count;
  if (is_precise(quotient.type().fraction_bits)) return quotient;
  const Tensor whole = to_integer(quotient);
  return whole + (total - whole * count) / count;
}

Sample::Sample(std::string_view function, const Tensor& x, const SampleOptions& options)
    : function_(function), x_(x), axes_(options.axes), ddof_(options.ddof) {
  require_secret_number(x, function, "x");
  if (ddof_ < 0) {
    throw InputError(fmt::format("{}: 'ddof' is {}, but must be 0 or more", function, ddof_));
  }
  if (axes_.empty()) {
    axes_.resize(x.shape().rank());
    std::iota(axes_.begin(), axes_.end(), 0);
  }
  const std::vector<bool> reduced = axis_flags(x.shape(), axes_);
  for (std::int64_t axis = 0; axis < x.shape().rank(); ++axis) {
    if (reduced[axis]) length_ *= x.shape()[axis];
  }
  if (length_ <= ddof_) {
    throw ShapeError(
        fmt::format("{}: too few values: x is {}, with {} for each result, but more "
                    "than {} are needed",
                    function, to_string(x.shape()), length_, ddof_));
  }
  std::optional<Tensor> counted;
  if (options.where) {
    require_mask(*options.where, function, "where");
    if (!broadcasts_to(options.where->shape(), x.shape())) {
      throw ShapeError(fmt::format("{}: 'where' is {}, but must broadcast to x's {}", function,
                                   to_string(options.where->shape()), to_string(x.shape())));
    }
    counted = broadcast_to(*options.where, x.shape());
    if (reduces_dropped_rows(*counted, axes_)) counted = zero_if_dropped(*counted);
  }
  if (reduces_dropped_rows(x, axes_)) {
    x_ = all_places(x);
    counted = counted ? *counted & *kept_rows(x) : broadcast_to(*kept_rows(x), x.shape());
  }
  if (!counted) return;

  const Tensor bits = *counted;
  const Tensor n = total(to_integer(bits));
  // The reciprocal of zero is refused, under this name.
  const Tensor one = reciprocal(to_integer(n > ddof_), {function_ + ": too few values"});
  mask_ = {.bits = bits, .count = n, .enough = one > 0};
}

// The check comes first in the graph, and so is the one that an error names.
Tensor Sample::checked(const Tensor& value) const {
  return mask_ ? where(mask_->enough, value, value) : value;
}

Tensor Sample::count() const { return mask_ ? checked(mask_->count) : constant(length_); }

Tensor Sample::least() const {
  return checked(min(skipped_as_highest(), {.axes = axes_, .keepdims = true}));
}

Tensor Sample::greatest() const {
  return checked(max(skipped_as(x_, end_of(x_.type(), false)), {.axes = axes_, .keepdims = true}));
}

Tensor Sample::total(const Tensor& terms) const {
  return sum(terms, {.axes = axes_, .keepdims = true});
}

Tensor Sample::skipped_as(const Tensor& elements, const detail::Operand& filler) const {
  return mask_ ? where(mask_->bits, elements, filler) : elements;
}

Tensor Sample::skipped_as_highest() const { return skipped_as(x_, end_of(x_.type(), true)); }

// The skipped elements are numbered from 1, and the others get numbers above all of those.
Tensor Sample::skipped_as_ends(const Tensor& lowest) const {
  const Tensor kept = to_integer(mask_.value().bits);
  const Tensor places = cumsum(broadcast_to(constant(1), x_.shape()));
  const Tensor numbers = places - cumsum(kept) + kept * (length_ + 1);
  return where(numbers <= clip(lowest, 0, length_), end_of(x_.type(), false), skipped_as_highest());
}

Tensor Sample::result(const Tensor& value, bool keepdims, const std::string& name) const {
  return reshape(value, reduced_shape(x_.shape(), axes_, keepdims).extents(), {name});
}

}  // namespace mpc
