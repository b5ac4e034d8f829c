#include "mpc/runtime/local_steps.h"

#include <fmt/core.h>

#include <utility>

#include "mpc/core/encoding.h"
#include "mpc/graph/op_def.h"
#include "mpc/protocols/sharing.h"
#include "mpc/runtime/visit_shares.h"

namespace mpc::steps {
namespace {

// A linear function of buffers, applied to each component of the one input.
template <class Fn>
Step linear(std::string name, Slot x, Fn fn) {
  return {.name = std::move(name), .inputs = {x}, .local = [fn](Party, std::span<const Value> in) {
            return visit_shares(in[0], [&](const auto& a) { return componentwise(fn, a); });
          }};
}

template <class Fn>
Step elementwise(std::string name, Slot x, Slot y) {
  return {.name = std::move(name), .inputs = {x, y}, .local = [](Party, std::span<const Value> in) {
            return visit_shares(in[0], [&]<class S>(const S& a) {
              return componentwise([](const auto& p, const auto& q) { return map(Fn(), p, q); }, a,
                                   std::get<S>(in[1]));
            });
          }};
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
              [tensor](Party, std::span<const Value> in) {
                std::vector<Array> arrays;
                for (const Value& value : in) arrays.push_back(std::get<Array>(value));
                return tensor.node()->op->reference(*tensor.node(), arrays);
              },
          .is_public = true};
}

Step check_fits(Slot x, const Type& type, std::string op) {
  return {.name = "check",
          .inputs = {x},
          .local =
              [type, op = std::move(op)](Party, std::span<const Value> in) {
                if (const auto fault = first_objection(std::get<Array>(in[0]), type)) {
                  throw RangeError(fmt::format("{}: a public operand's {}", op, *fault));
                }
                return in[0];
              },
          .is_public = true};
}

Step lift(Slot x, int scale, bool wide) {
  return {
      .name = "lift", .inputs = {x}, .local = [=](Party self, std::span<const Value> in) -> Value {
        const auto& values = std::get<Array>(in[0]);
        if (wide) return from_public(self, encode<u128>(values, scale));
        return from_public(self, encode<u64>(values, scale));
      }};
}

Step add(Slot x, Slot y) { return elementwise<std::plus<>>("add", x, y); }

Step subtract(Slot x, Slot y) { return elementwise<std::minus<>>("subtract", x, y); }

Step times_constant(Slot x, double factor, int shift) {
  return linear("times constant", x, [=]<Word W>(const Buffer<W>& words) {
    const W multiplier = encode<W>(factor, shift)[0];
    return map([multiplier](W word) { return word * multiplier; }, words);
  });
}

Step times_integers(Slot x, Slot integers) {
  return {.name = "times integers",
          .inputs = {x, integers},
          .local = [](Party, std::span<const Value> in) {
            return visit_shares(in[0], [&]<class S>(const S& a) {
              const auto factors = encode<typename S::Element>(std::get<Array>(in[1]), 0);
              return componentwise(
                  [&](const auto& words) { return map(std::multiplies(), words, factors); }, a);
            });
          }};
}

Step public_matmul(Slot x, Slot y, MatmulStack stack, int scale) {
  return {
      .name = "public matmul", .inputs = {x, y}, .local = [=](Party, std::span<const Value> in) {
        const bool public_first = std::holds_alternative<Array>(in[0]);
        return visit_shares(in[public_first ? 1 : 0], [&]<class S>(const S& a) {
          const auto matrix =
              encode<typename S::Element>(std::get<Array>(in[public_first ? 0 : 1]), scale);
          return componentwise(
              [&](const auto& words) {
                return public_first ? matrix_product(matrix, words, stack)
                                    : matrix_product(words, matrix, stack);
              },
              a);
        });
      }};
}

Step multiply(Slot x, Slot y) {
  return {.name = "multiply", .inputs = {x, y}, .local = [](Party, std::span<const Value> in) {
            return visit_shares(in[0], [&]<Word W>(const Replicated<W>& a) {
              return mpc::multiply(a, std::get<Replicated<W>>(in[1]));
            });
          }};
}

Step matmul(Slot x, Slot y, MatmulStack stack, bool doubled) {
  return {.name = doubled ? "doubled matmul" : "matmul",
          .inputs = {x, y},
          .local = [=](Party self, std::span<const Value> in) {
            return visit_shares(in[0], [&]<Word W>(const Replicated<W>& a) {
              const auto& b = std::get<Replicated<W>>(in[1]);
              return doubled ? doubled_matrix_multiply(self, a, b, stack)
                             : matrix_multiply(a, b, stack);
            });
          }};
}

Step to_additive(Slot x) {
  return {.name = "to additive", .inputs = {x}, .local = [](Party, std::span<const Value> in) {
            return visit_shares(in[0], [](const auto& a) { return as_additive(a); });
          }};
}

Step narrow(Slot x) {
  return linear("narrow", x, [](const auto& words) {
    return map([](auto word) { return static_cast<u64>(word); }, words);
  });
}

Step gather(Slot x, View view) {
  return linear("gather", x,
                [view = std::move(view)](const auto& words) { return mpc::gather(words, view); });
}

Step gather_public(Slot x, View view) {
  return {.name = "gather",
          .inputs = {x},
          .local =
              [view = std::move(view)](Party, std::span<const Value> in) {
                const auto& values = std::get<Array>(in[0]);
                return values.kind() == Kind::real ? gather_elements(values.reals(), view)
                                                   : gather_elements(values.integers(), view);
              },
          .is_public = true};
}

Step scatter(Slot x, View view, std::size_t size) {
  return linear("scatter", x, [view = std::move(view), size](const auto& words) {
    return mpc::scatter(words, view, size);
  });
}

Step interleave(std::vector<Slot> parts, std::size_t blocks) {
  return {.name = "interleave",
          .inputs = std::move(parts),
          .local = [blocks](Party, std::span<const Value> in) {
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
