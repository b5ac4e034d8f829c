#include "mpc/runtime/protocol_steps.h"

#include <fmt/core.h>

#include <utility>

#include "mpc/ops/cleartext.h"
#include "mpc/protocols/chunks.h"
#include "mpc/protocols/scale.h"
#include "mpc/protocols/sharing.h"
#include "mpc/protocols/truncate.h"
#include "mpc/runtime/visit_shares.h"

namespace mpc::steps {
namespace {

template <class T>
Task<Value> as_value(Task<T> task) {
  co_return co_await task;
}

// Runs protocol(channel, chunk of x) over all of x.
template <class Shares, class Protocol>
Task<Value> chunked(Channel channel, const Shares& x, Protocol protocol) {
  return as_value(
      in_chunks(channel, x.size(), [=](Channel chunk, std::size_t start, std::size_t count) {
        return protocol(chunk, x.slice(start, count));
      }));
}

Task<Replicated<u64>> scale_shares(Channel channel, Additive<u64> z, Buffer<Ratio> factors) {
  const Split<u64> x = co_await to_split(channel, z);
  co_return co_await mpc::scale(channel, x, factors);
}

Task<Replicated<u64>> scale_shares(Channel channel, const Replicated<u64>& x,
                                   Buffer<Ratio> factors) {
  return mpc::scale(channel, as_split(channel.role(), x), std::move(factors));
}

Task<Value> summand(Channel channel, Replicated<u64> x) {
  co_return summand_for_outsider(channel, x);
}

}  // namespace

Step reshare(Slot additive) {
  return {.name = "reshare",
          .inputs = {additive},
          .protocol = [](Channel channel, const std::vector<Value>& in) {
            return visit_shares<Task<Value>>(in[0], [&]<Word W>(const Additive<W>& z) {
              return chunked(channel, z, mpc::reshare<W>);
            });
          }};
}

Step truncate(Slot x, int bits) {
  return {.name = fmt::format("truncate {}", bits),
          .inputs = {x},
          .protocol = [bits](Channel channel, const std::vector<Value>& in) {
            return visit_shares<Task<Value>>(in[0], [&](const auto& z) {
              return chunked(channel, as_additive(z), [bits](Channel chunk, const auto& part) {
                return mpc::truncate(chunk, part, bits);
              });
            });
          }};
}

Step extend(Slot replicated) {
  return {.name = "extend",
          .inputs = {replicated},
          .protocol = [](Channel channel, const std::vector<Value>& in) {
            return chunked(channel, std::get<Replicated<u64>>(in[0]), mpc::extend);
          }};
}

Step scale(Slot x, Slot factors, double divisor, int shift) {
  return {.name = "scale",
          .inputs = {x, factors},
          .protocol = [=](Channel channel, const std::vector<Value>& in) {
            const Buffer<Ratio> ratios =
                map([=](double factor) { return Ratio::of(factor, divisor, shift); },
                    real_buffer(std::get<Array>(in[1])));
            return visit_shares<Task<Value>>(in[0], [&]<template <Word> class Form>(
                                                        const Form<u64>& a) {
              return as_value(in_chunks(
                  channel, a.size(), [=](Channel chunk, std::size_t start, std::size_t count) {
                    return scale_shares(chunk, a.slice(start, count),
                                        ratios.size() == 1 ? ratios : ratios.slice(start, count));
                  }));
            });
          }};
}

Step reveal(Slot replicated, std::vector<Party> recipients) {
  return {.name = "reveal",
          .inputs = {replicated},
          .protocol = [recipients = std::move(recipients)](Channel channel,
                                                           const std::vector<Value>& in) {
            return chunked(channel, std::get<Replicated<u64>>(in[0]),
                           [recipients](Channel chunk, const Replicated<u64>& part) {
                             return mpc::reveal(chunk, part, recipients);
                           });
          }};
}

Step reveal_to_caller(Slot replicated) {
  return {.name = "reveal to caller",
          .inputs = {replicated},
          .protocol = [](Channel channel, const std::vector<Value>& in) {
            return summand(channel, std::get<Replicated<u64>>(in[0]));
          }};
}

}  // namespace mpc::steps
