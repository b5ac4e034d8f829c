#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mpc/core/axes.h"
#include "tercet/compare.h"

namespace mpc {

/// Throws InputError, naming the function and its argument, unless `mask` holds secret bits.
void require_mask(const Tensor& mask, std::string_view function, std::string_view argument);

/// Throws, naming the function, unless x is a vector of secret numbers.
void require_secret_vector(const Tensor& x, std::string_view function);

/// A total over a secret count above 0, to 3 ulp + 1e-6, plus 1e-12 of the result.
Tensor mean_of(const Tensor& total, const Tensor& count);

struct SampleOptions {
  /// All of them if empty.
  Ints axes{};
  std::int64_t ddof = 0;
  std::optional<Tensor> where{};
};

/// The elements of x that a statistic is taken over: a group for each result, less what a mask
/// skips. Whatever describes the groups keeps the reduced axes, and so broadcasts to x.
///
/// Each group must have more than `ddof` values. If only the mask can tell, a run that uses
/// `count`, `least` or `greatest` checks that.
class Sample {
 public:
  Sample(std::string_view function, const Tensor& x, const SampleOptions& options);

  const Tensor& values() const { return x_; }
  const std::string& function() const { return function_; }
  std::int64_t ddof() const { return ddof_; }
  /// The elements in a group, skipped or not.
  std::int64_t length() const { return length_; }
  bool masked() const { return mask_.has_value(); }

  /// How many are not skipped. Public without a mask.
  Tensor count() const;
  Tensor least() const;
  Tensor greatest() const;
  /// The sum of each group of a tensor of x's shape.
  Tensor total(const Tensor& terms) const;

  /// A tensor of x's shape, with `filler` in place of the skipped elements.
  Tensor skipped_as(const Tensor& elements, const detail::Operand& filler) const;
  /// x, with the highest value of its type in their place.
  Tensor skipped_as_highest() const;
  /// A masked vector x, with the lowest value in the place of so many of them, and the highest in
  /// that of the others.
  Tensor skipped_as_ends(const Tensor& lowest) const;

  /// A value for each group, as the caller asked for it.
  Tensor result(const Tensor& value, bool keepdims, const std::string& name) const;

 private:
  Tensor checked(const Tensor& value) const;

  struct Mask {
    Tensor bits;
    Tensor count;
    /// Ones, or the end of the run.
    Tensor enough;
  };

  std::string function_;
  Tensor x_;
  Ints axes_;
  std::int64_t ddof_;
  std::int64_t length_ = 1;
  std::optional<Mask> mask_;
};

}  // namespace mpc
