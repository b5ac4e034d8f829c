#include "mpc/planner/local_steps.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/core/kernels/ring_matmul.h"
#include "mpc/core/precise.h"
#include "mpc/graph/op_def.h"
#include "mpc/ops/cleartext.h"
#include "mpc/protocols/common/local_shares.h"
#include "mpc/protocols/common/sketch.h"
#include "mpc/protocols/scheduler/chunks.h"
#include "mpc/protocols/visit_shares.h"

namespace mpc::steps {
namespace {

template <Word W>
Buffer<W> sums_of_blocks(const Buffer<W>& words, std::size_t run, std::size_t block) {
  const std::size_t blocks = (run + block - 1) / block;
  Buffer<W> sums(words.size() / run * blocks);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::size_t start = i % blocks * block;
    const Buffer<W> part = words.slice(i / blocks * run + start, std::min(block, run - start));
    sums[i] = std::accumulate(part.begin(), part.end(), W{0});
  }
  return sums;
}

// A linear function of buffers, applied to each component of the one input.
template <class Fn>
Step linear(const std::string& name, Slot x, const Fn& fn) {
  return {.name = name, .inputs = {x}, .local = [fn](LocalContext, std::span<const Value> in) {
            return visit_shares(in[0], [&](const auto& a) { return componentwise(fn, a); });
          }};
}

// The same with the public row numbers of a second input.
template <class Fn>
Step linear_in_rows(const std::string& name, Slot x, Slot rows, const Fn& fn) {
  return {
      .name = name, .inputs = {x, rows}, .local = [fn](LocalContext, std::span<const Value> in) {
        const Buffer<u64> positions = encode<u64>(std::get<Array>(in[1]), 0);
        return visit_shares(in[0], [&](const auto& a) {
          return componentwise([&](const auto& words) { return fn(words, positions); }, a);
        });
      }};
}

Step reaching(Reach reach, Step step) {
  step.reach = reach;
  return step;
}

template <class Fn>
Step elementwise(const std::string& name, Slot x, Slot y) {
  return {.name = name,
          .inputs = {x, y},
          .local =
              [](LocalContext, std::span<const Value> in) {
                return visit_shares(in[0], [&]<class S>(const S& a) {
                  return componentwise([](const auto& p, const auto& q) { return map(Fn(), p, q); },
                                       a, std::get<S>(in[1]));
                });
              },
          .reach = Reach::same_element};
}

template <class T>
Array gather_elements(std::span<const T> values, const View& view) {
  const Buffer<T> source(values.size());
  std::ranges::copy(values, source.begin());
  const Buffer<T> picked = mpc::gather(source, view);
  return {view.shape, std::vector<T>(picked.begin(), picked.end())};
}

}  // namespace

Step evaluate(const Tensor& tensor, std::vector<Slot> operands) {
  return {.name = "evaluate",
          .inputs = std::move(operands),
          .local =
              [tensor](LocalContext, std::span<const Value> in) {
                std::vector<Array> arrays;
                for (const Value& value : in) arrays.push_back(std::get<Array>(value));
                return tensor.node()->op->reference(*tensor.node(), arrays);
              },
          .phase = Phase::clear};
}

Step count_to(std::int64_t last) {
  return {.name = fmt::format("count to {}", last),
          .local =
              [last](LocalContext, std::span<const Value>) {
                Ints numbers(last + 1);
                std::iota(numbers.begin(), numbers.end(), 0);
                return Array({last + 1}, std::move(numbers));
              },
          .phase = Phase::clear};
}

Step ranks(Slot x) {
  const auto of = []<class T>(std::span<const T> values) {
    std::vector<T> sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    Ints result;
    result.reserve(values.size());
    for (const T value : values)
      result.push_back(std::ranges::lower_bound(sorted, value) - sorted.begin());
    return Array(result);
  };
  return {.name = "ranks",
          .inputs = {x},
          .local =
              [of](LocalContext, std::span<const Value> in) {
                const auto& values = std::get<Array>(in[0]);
                return values.kind() == Kind::real ? of(values.reals()) : of(values.integers());
              },
          .phase = Phase::clear};
}

Step map_public(Slot x, std::function<double(double)> fn) {
  return {.name = "map",
          .inputs = {x},
          .local =
              [fn = std::move(fn)](LocalContext, std::span<const Value> in) {
                const auto& numbers = std::get<Array>(in[0]);
                std::vector<double> results = numbers.values();
                for (double& value : results) value = fn(value);
                return Array(numbers.shape(), std::move(results));
              },
          .phase = Phase::clear};
}

Step check_fits(Slot x, const Type& type, std::string op) {
  return {.name = "check",
          .inputs = {x},
          .local =
              [type, op = std::move(op)](LocalContext, std::span<const Value> in) {
                if (const auto fault = first_objection(std::get<Array>(in[0]), type)) {
                  throw RangeError(fmt::format("{}: a public operand's {}", op, *fault));
                }
                return in[0];
              },
          .phase = Phase::clear};
}

Step lift(Slot x, int scale, bool wide) {
  return {.name = fmt::format("lift {}", scale),
          .inputs = {x},
          .local = [=](LocalContext context, std::span<const Value> in) -> Value {
            const auto& values = std::get<Array>(in[0]);
            if (wide) return from_public(context.self, encode<u128>(values, scale));
            return from_public(context.self, encode<u64>(values, scale));
          }};
}

Step fill(double value, int scale, bool wide, std::size_t size) {
  const auto part = [=](Party self, std::span<const Value>, std::size_t,
                        std::size_t count) -> Value {
    if (wide) return from_public(self, filled(count, encode<u128>(value, scale)[0]));
    return from_public(self, filled(count, encode<u64>(value, scale)[0]));
  };
  return {.name = fmt::format("fill {} * 2^{}", value, scale),
          .local = [=](LocalContext context,
                       std::span<const Value> in) { return part(context.self, in, 0, size); },
          .part = part};
}

Step factors(Slot numbers) {
  return {.name = "factors",
          .inputs = {numbers},
          .local = [](LocalContext,
                      std::span<const Value> in) { return real_buffer(std::get<Array>(in[0])); },
          .phase = Phase::clear};
}

Step factor(double value) {
  return {.name = fmt::format("factor {}", value),
          .local = [value](LocalContext, std::span<const Value>) { return filled(1, value); },
          .phase = Phase::clear};
}

Step offset(Slot x, i128 amount, bool negate) {
  return {.name = fmt::format("{} {} {}x", static_cast<std::int64_t>(amount >> 64),
                              static_cast<u64>(amount), negate ? '-' : '+'),
          .inputs = {x},
          .local =
              [=](LocalContext context, std::span<const Value> in) {
                return visit_shares(in[0], [&]<Word W>(const Replicated<W>& a) {
                  const auto component = [&](const Buffer<W>& words, Party index) {
                    const W added = index == 0 ? static_cast<W>(amount) : 0;
                    return map([=](W word) { return negate ? added - word : added + word; }, words);
                  };
                  return Replicated<W>{component(a.first, context.self),
                                       component(a.second, context.self.next())};
                });
              },
          .reach = Reach::same_element};
}

Step add(Slot x, Slot y) { return elementwise<std::plus<>>("add", x, y); }

Step subtract(Slot x, Slot y) { return elementwise<std::minus<>>("subtract", x, y); }

Step times_constant(Slot x, double factor, int shift) {
  const auto times = [=]<Word W>(const Buffer<W>& words) {
    const W multiplier = encode<W>(factor, shift)[0];
    return map([multiplier](W word) { return word * multiplier; }, words);
  };
  return reaching(Reach::same_element,
                  linear(fmt::format("times {} * 2^{}", factor, shift), x, times));
}

Step times_public(Slot x, Slot numbers, int scale) {
  return {.name = fmt::format("times public {}", scale),
          .inputs = {x, numbers},
          .local = [scale](LocalContext, std::span<const Value> in) {
            return visit_shares(in[0], [&]<class S>(const S& a) {
              const auto factors = encode<typename S::Element>(std::get<Array>(in[1]), scale);
              return componentwise(
                  [&](const auto& words) { return map(std::multiplies(), words, factors); }, a);
            });
          }};
}

Step public_matmul(Slot x, Slot y, const MatmulStack& stack, int scale) {
  return {.name = fmt::format("public matmul {}", scale),
          .inputs = {x, y},
          .local = [=](LocalContext, std::span<const Value> in) {
            const bool public_first = std::holds_alternative<Array>(in[0]);
            return visit_shares(in[public_first ? 1 : 0], [&]<class S>(const S& a) {
              const auto matrix =
                  encode<typename S::Element>(std::get<Array>(in[public_first ? 0 : 1]), scale);
              return componentwise(
                  [&](const auto& words) {
                    return stacked_product<typename S::Element>(public_first ? matrix : words,
                                                                public_first ? words : matrix,
                                                                stack, ring_matmul);
                  },
                  a);
            });
          }};
}

Step to_additive(Slot x) {
  return {.name = "to additive",
          .inputs = {x},
          .local =
              [](LocalContext, std::span<const Value> in) {
                return visit_shares(in[0], [](const auto& a) { return as_additive(a); });
              },
          .reach = Reach::same_element};
}

Step narrow(Slot x) {
  const auto low_words = [](const auto& words) {
    return map([](auto word) { return static_cast<u64>(word); }, words);
  };
  return reaching(Reach::same_element, linear("narrow", x, low_words));
}

Step upper_halves(Slot x) {
  return {
      .name = "upper halves", .inputs = {x}, .local = [](LocalContext, std::span<const Value> in) {
        return Additive<u64>{map([](u128 word) { return static_cast<u64>(word >> 64); },
                                 std::get<Replicated<u128>>(in[0]).first)};
      }};
}

Step pad_words(Slot x) {
  const auto padded = [](const auto& words) {
    return map([](auto word) { return u248(word); }, words);
  };
  return reaching(Reach::same_element, linear("pad words", x, padded));
}

Step lift_precise(Slot x, int scale) {
  return {.name = fmt::format("lift precise {}", scale),
          .inputs = {x},
          .local = [scale](LocalContext context, std::span<const Value> in) {
            return from_public(context.self, encode_long(std::get<Array>(in[0]), scale));
          }};
}

Step fill_precise(u248 word, std::size_t size) {
  const auto part = [word](Party self, std::span<const Value>, std::size_t,
                           std::size_t count) -> Value {
    return from_public(self, filled(count, word));
  };
  return {.name = fmt::format("fill {:x} {:x}", word.high(), word.low()),
          .local = [=](LocalContext context,
                       std::span<const Value> in) { return part(context.self, in, 0, size); },
          .part = part};
}

Step times_word(Slot x, u128 factor, bool negate) {
  const u248 multiplier = negate ? -u248(factor) : u248(factor);
  const auto times = [multiplier]<Word W>(const Buffer<W>& words) {
    return map([multiplier](W word) { return word * multiplier; }, words);
  };
  return reaching(Reach::same_element,
                  linear(fmt::format("times {}{:x}", negate ? '-' : '+', factor), x, times));
}

Step shift_down(Slot x, int bits) {
  const auto shift = [bits]<Word W>(const Buffer<W>& words) {
    return map([bits](W word) { return word >> bits; }, words);
  };
  return reaching(Reach::same_element, linear(fmt::format("shift down {}", bits), x, shift));
}

Step round_off(Slot x, int bits) {
  const auto rounded = [bits]<Word W>(const Buffer<W>& words) {
    const W half = static_cast<W>(1) << (bits - 1);
    return map([=](W word) { return static_cast<u64>((word + half) >> bits); }, words);
  };
  return reaching(Reach::same_element, linear(fmt::format("round off {}", bits), x, rounded));
}

Step times_random(Slot x, int bits) {
  return {.name = fmt::format("times random {}", bits),
          .inputs = {x},
          .local = [bits](LocalContext context, std::span<const Value> in) {
            const auto& shares = std::get<Replicated<u248>>(in[0]);
            const Buffer<u64> draws = context.coin->words<u64>(shares.size());
            const auto times = [bits](u248 word, u64 draw) {
              return word * ((draw | u64{1} << 63) >> (63 - bits));
            };
            return componentwise(
                [&](const Buffer<u248>& words) { return map(times, words, draws); }, shares);
          }};
}

Step gather(Slot x, const View& view) {
  Step step = linear("gather", x, [view](const auto& words) { return mpc::gather(words, view); });
  step.part = [view](Party, std::span<const Value> in, std::size_t start, std::size_t count) {
    const auto run = [&](const auto& words) { return mpc::gather(words, view, start, count); };
    return visit_shares(in[0], [&](const auto& a) { return componentwise(run, a); });
  };
  return step;
}

Step gather_public(Slot x, View view) {
  return {.name = "gather",
          .inputs = {x},
          .local =
              [view = std::move(view)](LocalContext, std::span<const Value> in) {
                const auto& values = std::get<Array>(in[0]);
                return values.kind() == Kind::real ? gather_elements(values.reals(), view)
                                                   : gather_elements(values.integers(), view);
              },
          .phase = Phase::clear};
}

Step take(Slot x, Slot rows, std::size_t length) {
  return linear_in_rows(fmt::format("take {}", length), x, rows,
                        [=](const auto& words, const Buffer<u64>& positions) {
                          return take_runs(words, positions, length);
                        });
}

Step add_rows(Slot x, Slot rows, std::size_t length, std::size_t size) {
  return linear_in_rows(fmt::format("add rows {}", length), x, rows,
                        [=](const auto& words, const Buffer<u64>& positions) {
                          return add_runs(words, positions, length, size);
                        });
}

Step scatter(Slot x, View view, std::size_t size) {
  return linear("scatter", x, [view = std::move(view), size](const auto& words) {
    return mpc::scatter(words, view, size);
  });
}

Step total(Slot x) {
  const auto add_up = []<Word W>(const Buffer<W>& words) {
    return mpc::scatter(words, {{static_cast<std::int64_t>(words.size())}, {0}}, 1);
  };
  return reaching(Reach::total, linear("total", x, add_up));
}

Step block_sums(Slot x, std::size_t run, std::size_t block) {
  return linear(fmt::format("sums of {}", block), x,
                [=](const auto& words) { return sums_of_blocks(words, run, block); });
}

Step chunk_totals(Slot x) {
  const auto add_up = [](const auto& words) {
    return sums_of_blocks(words, words.size(), chunk_elements);
  };
  return reaching(Reach::chunk_totals, linear("chunk totals", x, add_up));
}

Step prefix_sums(Slot x, const Shape& shape, std::int64_t axis, bool reverse) {
  return linear(reverse ? "suffix sums" : "prefix sums", x, [=]<Word W>(const Buffer<W>& words) {
    return running_totals(words, shape, axis, reverse);
  });
}

Step sketch(Slot x) {
  return {.name = "sketch",
          .inputs = {x},
          .local = [](LocalContext context, std::span<const Value> in) {
            return visit_shares(in[0], [&](const NarrowShares auto& shares) {
              return mpc::sketch(shares, *context.coin);
            });
          }};
}

Step reveal_to_caller(Slot x) {
  return {
      .name = "reveal to caller",
      .inputs = {x},
      .local = [](LocalContext context, std::span<const Value> in) {
        if (const auto* shares = std::get_if<Replicated<u248>>(in.data()))
          return Value(for_outsider(context.self, *shares, *context.coin));
        return Value(for_outsider(context.self, std::get<Replicated<u64>>(in[0]), *context.coin));
      }};
}

Step interleave(std::vector<Slot> parts, std::size_t blocks) {
  return {.name = "interleave",
          .inputs = std::move(parts),
          .local = [blocks](LocalContext, std::span<const Value> in) {
            return visit_shares(in[0], [&]<class S>(const S&) {
              using Words = Buffer<typename S::Element>;
              const auto join = [&](Words S::* component) {
                std::vector<Words> buffers;
                for (const Value& value : in) buffers.push_back(std::get<S>(value).*component);
                return mpc::interleave<typename S::Element>(buffers, blocks);
              };
              if constexpr (requires { &S::part; }) {
                return S{join(&S::part)};
              } else {
                return S{join(&S::first), join(&S::second)};
              }
            });
          }};
}

}  // namespace mpc::steps
