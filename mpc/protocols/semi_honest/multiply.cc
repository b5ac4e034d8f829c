#include "mpc/protocols/semi_honest/multiply.h"

#include <functional>

namespace mpc {

// Party i takes three of the nine cross terms: x_i y_i + x_i y_(i+1) + x_(i+1) y_i.
template <Word W>
Additive<W> multiply(const Replicated<W>& x, const Replicated<W>& y) {
  return {map([](W x0, W x1, W y0, W y1) { return x0 * (y0 + y1) + x1 * y0; }, x.first, x.second,
              y.first, y.second)};
}

template <Word W>
Buffer<W> matrix_product(const Buffer<W>& x, const Buffer<W>& y, const MatmulStack& stack) {
  return stacked_product<W>(x, y, stack, ring_matmul);
}

template <Word W>
Additive<W> matrix_multiply(const Replicated<W>& x, const Replicated<W>& y,
                            const MatmulStack& stack) {
  return {map(std::plus(), matrix_product(x.first, map(std::plus(), y.first, y.second), stack),
              matrix_product(x.second, y.first, stack))};
}

// With party 0 as D, x = m + a + b and y = m' + a' + b':
//   2xy = (m + 2a)(m' + 2a') + (m + 2b)(m' + 2b') - 2(a - b)(a' - b'),
// and A, B and D can each compute one term.
template <Word W>
Additive<W> doubled_matrix_multiply(Party self, const Replicated<W>& x, const Replicated<W>& y,
                                    const MatmulStack& stack) {
  if (self == 0) {
    return {matrix_product(map([](W b, W a) { return 2 * (b - a); }, x.first, x.second),
                           map([](W b, W a) { return a - b; }, y.first, y.second), stack)};
  }
  const auto factor = [self](const Replicated<W>& v) {
    return map([](W m, W mask) { return m + 2 * mask; }, self == 1 ? v.second : v.first,
               self == 1 ? v.first : v.second);
  };
  return {matrix_product(factor(x), factor(y), stack)};
}

template Additive<u64> multiply(const Replicated<u64>&, const Replicated<u64>&);
template Additive<u128> multiply(const Replicated<u128>&, const Replicated<u128>&);
template Additive<u248> multiply(const Replicated<u248>&, const Replicated<u248>&);
template Buffer<u64> matrix_product(const Buffer<u64>&, const Buffer<u64>&, const MatmulStack&);
template Buffer<u128> matrix_product(const Buffer<u128>&, const Buffer<u128>&, const MatmulStack&);
template Buffer<u248> matrix_product(const Buffer<u248>&, const Buffer<u248>&, const MatmulStack&);
template Additive<u64> matrix_multiply(const Replicated<u64>&, const Replicated<u64>&,
                                       const MatmulStack&);
template Additive<u128> matrix_multiply(const Replicated<u128>&, const Replicated<u128>&,
                                        const MatmulStack&);
template Additive<u248> matrix_multiply(const Replicated<u248>&, const Replicated<u248>&,
                                        const MatmulStack&);
template Additive<u64> doubled_matrix_multiply(Party, const Replicated<u64>&,
                                               const Replicated<u64>&, const MatmulStack&);
template Additive<u128> doubled_matrix_multiply(Party, const Replicated<u128>&,
                                                const Replicated<u128>&, const MatmulStack&);
template Additive<u248> doubled_matrix_multiply(Party, const Replicated<u248>&,
                                                const Replicated<u248>&, const MatmulStack&);

}  // namespace mpc
