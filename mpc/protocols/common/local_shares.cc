#include "mpc/protocols/common/local_shares.h"

#include <array>
#include <functional>

namespace mpc {

template <Word W>
Replicated<W> from_public(Party self, const Buffer<W>& values) {
  const Buffer<W> zeros = filled<W>(values.size(), 0);
  return {self == 0 ? values : zeros, self.next() == 0 ? values : zeros};
}

template <Word W>
Replicated<W> for_outsider(Party self, const Replicated<W>& x, RandomStream& common) {
  std::array<Buffer<W>, 3> r{common.words<W>(x.size()), common.words<W>(x.size())};
  r[2] = map([](W a, W b) { return -(a + b); }, r[0], r[1]);
  return {map(std::plus(), x.first, r[self.number()]),
          map(std::plus(), x.second, r[self.next().number()])};
}

template Replicated<u64> from_public(Party, const Buffer<u64>&);
template Replicated<u128> from_public(Party, const Buffer<u128>&);
template Replicated<u248> from_public(Party, const Buffer<u248>&);
template Replicated<u64> for_outsider(Party, const Replicated<u64>&, RandomStream&);
template Replicated<u248> for_outsider(Party, const Replicated<u248>&, RandomStream&);

}  // namespace mpc
