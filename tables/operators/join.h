#pragma once

#include "tables/plan/plan.h"

namespace mpc::tables {

/// Finds for each left place the right place that has its key.
class Partners {
 public:
  /// Keys are matrices of integers. Only the right places where `counted` is set can be found, and
  /// their first words must lie below `limit`.
  Partners(const Tensor& left, const Tensor& right, const Mask& counted, std::int64_t limit);

  /// Bits: the left place has a partner.
  const Tensor& found() const { return found_; }
  /// For each left place, its partner's row of x, or zeros.
  Tensor fetch(const Tensor& x) const;

 private:
  Tensor left_;
  Tensor right_;
  Tensor found_;
};

}  // namespace mpc::tables
