#include "mpc/protocols/semi_honest/floor.h"

#include <vector>

#include "mpc/protocols/semi_honest/carry.h"
#include "mpc/protocols/semi_honest/sharing.h"

namespace mpc {

// The quotient of m + lambda is the sum of theirs, and the carry out of their remainders.
Task<Replicated<u64>> floor_quotient(Channel channel, Replicated<u248> x, int bits, int read) {
  const Buffer<u248> part =
      map([=](u248 word) { return word >> (bits - read); }, as_split(channel.role(), x).part);
  const AdditiveBits overflow = co_await carry(channel, to_planes(part, read), read);
  const std::vector<Halves<u64>> carried = co_await to_integers(channel, overflow);
  const u64 counts = channel.role() == Role::b ? 0 : ~u64{0};
  const Additive<u64> quotient{
      map([=](u64 one, u248 word) { return one + (static_cast<u64>(word >> read) & counts); },
          carried[0].part, part)};
  co_return co_await reshare(channel, quotient);
}

}  // namespace mpc
