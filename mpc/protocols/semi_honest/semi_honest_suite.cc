#include "mpc/protocols/semi_honest/semi_honest_suite.h"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "mpc/protocols/semi_honest/exp2.h"
#include "mpc/protocols/semi_honest/floor.h"
#include "mpc/protocols/semi_honest/greatest.h"
#include "mpc/protocols/semi_honest/log2.h"
#include "mpc/protocols/semi_honest/long_exp2.h"
#include "mpc/protocols/semi_honest/multiply.h"
#include "mpc/protocols/semi_honest/nonzero.h"
#include "mpc/protocols/semi_honest/owners_totals.h"
#include "mpc/protocols/semi_honest/rectify.h"
#include "mpc/protocols/semi_honest/scale.h"
#include "mpc/protocols/semi_honest/series.h"
#include "mpc/protocols/semi_honest/sharing.h"
#include "mpc/protocols/semi_honest/shuffle.h"
#include "mpc/protocols/semi_honest/sign.h"
#include "mpc/protocols/semi_honest/sort.h"
#include "mpc/protocols/semi_honest/truncate.h"
#include "mpc/protocols/visit_shares.h"

namespace mpc {
namespace {

// The rings in which values rest between ops.
template <class W>
concept OuterWord = std::same_as<W, u64> || std::same_as<W, u248>;

template <class T>
Task<Value> as_value(Task<T> task) {
  co_return co_await task;
}

Task<Value> as_value(Task<Rectified> task, bool with_sign) {
  const Rectified result = co_await task;
  if (!with_sign) co_return result.value;
  const Replicated<u128> both{map([](u64 word, u64 bit) { return u128{bit} << 64 | word; },
                                  result.value.first, result.positive.part.spread(0)),
                              map([](u64 word) { return u128{word}; }, result.value.second)};
  co_return both;
}

// protocol(channel, shares) on the one input, in each form that it takes.
template <class Protocol>
Step unary(const std::string& name, Slot x, Protocol protocol) {
  return {.name = name,
          .inputs = {x},
          .protocol = [protocol](Channel channel, const std::vector<Value>& in) {
            return visit_shares<Task<Value>>(
                in[0],
                [&]<class S>(const S& shares) -> Task<Value>
                  requires std::is_invocable_v<Protocol, Channel, const S&>
                { return as_value(protocol(channel, shares)); });
          }};
}

// protocol(channel, summands of the bit, shares of x).
template <class Protocol>
Step with_bit(const std::string& name, Slot bit, Slot x, Protocol protocol) {
  return {.name = name,
          .inputs = {bit, x},
          .protocol = [protocol](Channel channel, const std::vector<Value>& in) {
            const auto summands = visit_shares<Additive<u64>>(
                in[0], [](const NarrowShares auto& v) { return as_additive(v); });
            return visit_shares<Task<Value>>(
                in[1],
                [&]<class S>(const S& shares) -> Task<Value>
                  requires std::is_invocable_v<Protocol, Channel, Additive<u64>, const S&>
                { return as_value(protocol(channel, summands, shares)); });
          }};
}

template <class W>
concept KeyRing = std::same_as<W, KeyWord<W>>;

// One level of a sort or a selection, by which its cost is forecast.
Step opened_comparisons(std::string_view name, Slot keys, int bits) {
  return unary(fmt::format("{} {}", name, bits), keys,
               [bits]<KeyRing W>(Channel c, const Replicated<W>& v) {
                 return open_sign(c, as_split(c.role(), v), bits + 1);
               });
}

std::size_t word_bytes(const Storage& shares) {
  if (shares.precise) return u248::bits / 8;
  return shares.wide ? sizeof(u128) : sizeof(u64);
}

class SemiHonestSuite final : public ProtocolSuite {
 public:
  Step input(Slot words, Party owner, const Storage& shares) const override {
    return {.name = "share",
            .inputs = {words},
            .protocol =
                [owner](Channel channel, const std::vector<Value>& in) {
                  if (const auto* precise = std::get_if<Buffer<u248>>(in.data()))
                    return as_value(share_input(channel, owner, *precise));
                  return as_value(share_input(channel, owner, std::get<Buffer<u64>>(in[0])));
                },
            .result = shares};
  }

  Step multiply(Slot x, Slot y) const override {
    return {.name = "multiply",
            .inputs = {x, y},
            .local =
                [](LocalContext, std::span<const Value> in) {
                  return visit_shares(in[0], [&]<Word W>(const Replicated<W>& a) {
                    return mpc::multiply(a, std::get<Replicated<W>>(in[1]));
                  });
                },
            .reach = Reach::same_element};
  }

  Step matmul(Slot x, Slot y, const MatmulStack& stack, bool doubled) const override {
    return {.name = doubled ? "doubled matmul" : "matmul",
            .inputs = {x, y},
            .local = [=](LocalContext context, std::span<const Value> in) {
              return visit_shares(in[0], [&]<Word W>(const Replicated<W>& a) {
                const auto& b = std::get<Replicated<W>>(in[1]);
                return doubled ? doubled_matrix_multiply(context.self, a, b, stack)
                               : matrix_multiply(a, b, stack);
              });
            }};
  }

  Step reshare(Slot additive) const override {
    return unary("reshare", additive,
                 []<Word W>(Channel c, const Additive<W>& z) { return mpc::reshare(c, z); });
  }

  Step truncate(Slot x, int bits) const override {
    return unary(fmt::format("truncate {}", bits), x, [bits](Channel c, const auto& z) {
      return mpc::truncate(c, as_additive(z), bits);
    });
  }

  Step truncate_low(Slot x, int bits, int ring) const override {
    return unary(
        fmt::format("truncate {} low {}", bits, ring), x,
        [=](Channel c, const Additive<u64>& z) { return mpc::truncate_low(c, z, bits, ring); });
  }

  Step extend_low(Slot x, int ring) const override {
    return unary(
        fmt::format("extend low {}", ring), x,
        [ring](Channel c, const Replicated<u64>& v) { return mpc::extend<u64>(c, v, 64, ring); });
  }

  Step extend(Slot x) const override {
    return unary("extend", x,
                 [](Channel c, const Replicated<u64>& v) { return mpc::extend(c, v); });
  }

  Step lengthen(Slot x, int bits) const override {
    return unary(fmt::format("lengthen {}", bits), x, [bits](Channel c, const Replicated<u64>& v) {
      return mpc::extend<u248>(c, v, bits);
    });
  }

  Step floor(Slot x, int bits, int read) const override {
    return unary(
        fmt::format("floor {} {}", bits, read), x,
        [=](Channel c, const Replicated<u248>& v) { return floor_quotient(c, v, bits, read); });
  }

  Step times_bit(Slot bit, Slot x, int ring) const override {
    return with_bit(
        fmt::format("times bit {}", ring), bit, x,
        [ring]<OuterWord W>(Channel c, const Additive<u64>& odd, const Replicated<W>& v) {
          return mpc::times_bit(c, odd, v, ring);
        });
  }

  Step times_bit_additive(Slot bit, Slot x) const override {
    return with_bit("times bit additive", bit, x, mpc::times_bit_additive);
  }

  Step truncate_select(Slot bit, Slot x, int bits) const override {
    return with_bit(fmt::format("truncate {} select", bits), bit, x,
                    [bits](Channel c, const Additive<u64>& odd, const Additive<u64>& z) {
                      return mpc::truncate_select(c, odd, z, bits);
                    });
  }

  Step scale(Slot x, Slot factors, double divisor, int shift) const override {
    return {.name = fmt::format("scale / {} * 2^{}", divisor, shift),
            .inputs = {x, factors},
            .protocol = [=](Channel channel, const std::vector<Value>& in) {
              const Buffer<Ratio> ratios =
                  map([=](double factor) { return Ratio::of(factor, divisor, shift); },
                      std::get<Buffer<double>>(in[1]));
              return visit_shares<Task<Value>>(
                  in[0],
                  [&]<class S>(const S& shares) -> Task<Value>
                    requires(word_bits<typename S::Element> <= 128)
                  { return as_value(mpc::scale(channel, shares, ratios)); });
            }};
  }

  Step negative(Slot x, int width) const override {
    return unary(
        fmt::format("negative {}", width), x,
        [width]<Word W>(Channel c, const Replicated<W>& v) { return mpc::negative(c, v, width); });
  }

  Step negative_additive(Slot x, int width) const override {
    return unary(fmt::format("negative additive {}", width), x,
                 [width]<Word W>(Channel c, const Replicated<W>& v) {
                   return mpc::negative_additive(c, v, width);
                 });
  }

  Step odd_if_negative(Slot x, int width) const override {
    return unary(fmt::format("odd if negative {}", width), x,
                 [width]<Word W>(Channel c, const Replicated<W>& v)
                   requires(word_bits<W> <= 128)
                 { return mpc::odd_if_negative(c, v, width); });
  }

  Step greatest(std::vector<Slot> parts, int width) const override {
    return {.name = fmt::format("greatest {}", width),
            .inputs = std::move(parts),
            .protocol = [width](Channel channel, const std::vector<Value>& in) {
              std::vector<Replicated<u64>> rivals;
              rivals.reserve(in.size());
              for (const Value& part : in) rivals.push_back(std::get<Replicated<u64>>(part));
              return as_value(mpc::greatest(channel, std::move(rivals), width));
            }};
  }

  Step relu(Slot x, int width) const override {
    return unary(
        fmt::format("relu {}", width), x,
        [width]<OuterWord W>(Channel c, const Replicated<W>& v) { return mpc::relu(c, v, width); });
  }

  Step truncate_relu(Slot x, int bits, int width, bool with_sign) const override {
    return {.name = fmt::format("truncate {} relu {} {}", bits, width, with_sign),
            .inputs = {x},
            .protocol = [=](Channel channel, const std::vector<Value>& in) {
              return as_value(
                  mpc::truncate_relu(channel, std::get<Additive<u64>>(in[0]), bits, width),
                  with_sign);
            }};
  }

  Step log2(Slot x, int width) const override {
    return unary(fmt::format("log2 {}", width), x,
                 [width](Channel c, const Replicated<u64>& v) { return mpc::log2(c, v, width); });
  }

  Step exp2(Slot t) const override {
    return unary("exp2", t, [](Channel c, const NarrowShares auto& v) { return mpc::exp2(c, v); });
  }

  Step highest_bit(Slot x, int width) const override {
    return unary(
        fmt::format("highest bit {}", width), x,
        [width](Channel c, const Replicated<u248>& v) { return mpc::highest_bit(c, v, width); });
  }

  Step long_exp2(Slot t, int scale, int shift) const override {
    return unary(fmt::format("long exp2 {} {}", scale, shift), t,
                 [=]<OuterWord W>(Channel c, const Replicated<W>& v) {
                   return mpc::long_exp2(c, v, scale, shift);
                 });
  }

  Step series(Slot x, int fraction_bits, const FourierSeries& table) const override {
    return unary(fmt::format("series {}", fraction_bits), x,
                 [fraction_bits, &table](Channel c, const NarrowShares auto& v) {
                   return mpc::series(c, v, fraction_bits, &table);
                 });
  }

  Step sine_series(Slot t, std::span<const double> amplitudes) const override {
    return unary(
        fmt::format("sine series {}", amplitudes.size()), t,
        [=](Channel c, const Replicated<u64>& v) { return mpc::sine_series(c, v, amplitudes); });
  }

  Step low_bits(Slot x, int width) const override {
    return unary(
        fmt::format("low bits {}", width), x,
        [width]<Word W>(Channel c, const Replicated<W>& v) { return mpc::low_bits(c, v, width); });
  }

  Step sort(Slot keys, Slot values, std::size_t rows, int bits) const override {
    Step step = opened_comparisons("sort", keys, bits);
    step.inputs.push_back(values);
    step.movement = {
        .run =
            [bits](Channel channel, const std::vector<Value>& in) {
              return as_value(sort_by_distinct_keys(channel, std::get<Replicated<u128>>(in[0]),
                                                    std::get<Replicated<u64>>(in[1]), bits));
            },
        .bytes = static_cast<std::int64_t>(4 * rows * (sizeof(u128) + sizeof(u64))),
        .rounds = 4,
        .levels = most_sort_levels(rows)};
    return step;
  }

  Step select(Slot keys, const Storage& all, std::size_t lanes, std::vector<std::int64_t> ranks,
              int bits) const override {
    const auto run = [lanes, bits, ranks = std::move(ranks)](Channel channel,
                                                             const std::vector<Value>& in) {
      return visit_shares<Task<Value>>(in[0], [&]<KeyRing W>(const Replicated<W>& shares) {
        return as_value(select_distinct_keys(channel, shares, lanes, ranks, bits));
      });
    };
    Step step = opened_comparisons("select", keys, bits);
    step.movement = {.run = run,
                     .bytes = static_cast<std::int64_t>(4 * all.size * word_bytes(all)),
                     .rounds = 2,
                     .levels = most_sort_levels(all.size, lanes)};
    return step;
  }

  Step shuffle(Slot x, std::size_t rows, std::optional<Slot> key) const override {
    const auto run = [rows](Channel channel, const std::vector<Value>& in) {
      const HiddenPermutation order =
          in.size() == 1 ? HiddenPermutation(channel, rows)
                         : HiddenPermutation(channel, rows, std::get<Replicated<u64>>(in[1]));
      return as_value(mpc::shuffle(channel, order, std::get<Replicated<u64>>(in[0]), false));
    };
    return {
        .name = "shuffle",
        .inputs = key ? std::vector{x, *key} : std::vector{x},
        .movement = Movement{
            .run = run, .bytes = static_cast<std::int64_t>(4 * rows * sizeof(u64)), .rounds = 2}};
  }

  Step permute(Slot order, Slot x, std::size_t rows, const Storage& all,
               bool reverse) const override {
    const auto run = [reverse](Channel channel, const std::vector<Value>& in) {
      return visit_shares<Task<Value>>(in[1], [&]<OuterWord W>(const Replicated<W>& moved) {
        return as_value(mpc::permute(channel, std::get<Replicated<u64>>(in[0]), moved, reverse));
      });
    };
    return {.name = reverse ? "permute back" : "permute",
            .inputs = {order, x},
            .movement = Movement{.run = run,
                                 .bytes = static_cast<std::int64_t>(7 * rows * sizeof(u64) +
                                                                    4 * all.size * word_bytes(all)),
                                 .rounds = 5}};
  }

  Step owners_totals(Slot x, const Storage& all, Slot ids, std::size_t rows, std::size_t groups,
                     Party owner) const override {
    const auto run = [=](Channel channel, const std::vector<Value>& in) {
      return visit_shares<Task<Value>>(in[0], [&]<Word W>(const Replicated<W>& terms) {
        return as_value(
            mpc::owners_totals(channel, owner, std::get<Replicated<u64>>(in[1]), terms, groups));
      });
    };
    const std::size_t moved = 2 * (rows + groups) * (all.size / rows) * word_bytes(all);
    const std::size_t told = 2 * sizeof(u64) * ((rows + groups + 1) / 2 + (groups + 1) / 2);
    return {.name = fmt::format("totals of {} groups of {}", groups, owner.number()),
            .inputs = {x, ids},
            .movement = Movement{
                .run = run, .bytes = static_cast<std::int64_t>(moved + told), .rounds = 4}};
  }

  Step open(Slot x, std::vector<Party> recipients) const override {
    return unary("reveal", x,
                 [recipients = std::move(recipients)]<OuterWord W>(
                     Channel c, const Replicated<W>& v) { return mpc::reveal(c, v, recipients); });
  }

  Step open_nonzero(Slot x) const override { return unary("open nonzero", x, mpc::open_nonzero); }

  // It trusts the parties to follow the protocols.
  void verify(Scheduler& /*scheduler*/) const override {}
};

}  // namespace

const ProtocolSuite& semi_honest_suite() {
  static const SemiHonestSuite suite;
  return suite;
}

}  // namespace mpc
