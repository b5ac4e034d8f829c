#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "mpc/core/precise.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/exact.h"
#include "mpc/ops/neural/windows.h"
#include "mpc/ops/precise/mixed_precision.h"
#include "mpc/ops/typing.h"
#include "tercet/error.h"

// The places of a window play a knock-out, in which a tie goes to the earlier one. The gradient
// goes back down the same matches, and so needs no comparison of its own.
namespace mpc {
namespace {

constexpr std::int64_t most_places = 1 << 12;

struct Pool {
  explicit Pool(const Node& node)
      : images(node.operand(0).shape),
        window(node.attribute<Ints>("window")),
        stride(node.attribute<Ints>("stride")),
        windows(images, window, stride, {1, 1}),
        pooled{images[0], images[1], windows.count[0], windows.count[1]},
        places(window[0] * window[1]),
        screened(is_fixed(node.inputs[0]) && !node.operand(0).bounds.known()) {
    if (places > most_places) {
      throw InputError(
          fmt::format("a window has at most {} elements, not {}", most_places, places));
    }
  }

  // The element at one place of every window.
  View at(std::int64_t place) const {
    const std::int64_t plane = images[2] * images[3];
    return {pooled,
            {images[1] * plane, plane, windows.window_step[0], windows.window_step[1]},
            place / window[1] * images[3] + place % window[1]};
  }

  // All of them, place by place.
  View all() const {
    View view = at(0);
    view.shape = {window[0], window[1], pooled[0], pooled[1], pooled[2], pooled[3]};
    view.strides.insert(view.strides.begin(), {images[3], 1});
    return view;
  }

  // The most windows that an element is in.
  std::int64_t overlap() const {
    return ((window[0] - 1) / stride[0] + 1) * ((window[1] - 1) / stride[1] + 1);
  }

  // In order of play, the two places that meet. The winner goes on under the first.
  std::vector<Lowering::Match> matches() const {
    const auto count = static_cast<std::size_t>(places);
    std::vector<Lowering::Match> pairs;
    for (std::size_t span = 1; span < count; span *= 2) {
      for (std::size_t i = 0; i + span < count; i += 2 * span) pairs.push_back({i, i + span});
    }
    return pairs;
  }

  // The element of `values` that wins each window. The later place wins match i where
  // lead(i, earlier, later) is positive.
  template <class Lead>
  Expr play(Expr values, Lead lead) const {
    std::vector<Expr> standing;
    standing.reserve(places);
    for (std::int64_t place = 0; place < places; ++place)
      standing.push_back(values.gather(at(place)));
    std::size_t played = 0;
    for (const auto [first, second] : matches()) {
      const Expr earlier = standing[first].settle();
      const Expr later = standing[second].settle();
      const Expr gain =
          (later.words() - earlier.words()).where_positive(lead(played++, earlier, later), true);
      standing[first] =
          (earlier.words() + gain).from_words(values.fraction_bits(), values.bounds());
    }
    return standing[0];
  }

  // For each match the lead of the later place, and then the greatest elements.
  std::vector<Wire> outcome(Lowering& plan, Wire x) const {
    return plan.once(
        x,
        fmt::format("max pool {} {} {}", to_string(images), to_string(window), to_string(stride)),
        [&] {
          if (screened && plan.is_fast()) plan.guard(x, most_activation);
          const Expr values(plan, x);
          if (!is_precise(values.fraction_bits()) && places > 1 &&
              std::ldexp(values.bounds().magnitude(), values.fraction_bits()) <= 0x1p48) {
            std::vector<View> entrants;
            entrants.reserve(places);
            for (std::int64_t place = 0; place < places; ++place) entrants.push_back(at(place));
            return plan.knock_out(x, entrants, matches());
          }
          std::vector<Wire> wires;
          const Expr greatest =
              play(comparable(values), [&](std::size_t, Expr earlier, Expr later) {
                return Expr(plan, wires.emplace_back(later - earlier));
              });
          wires.push_back(greatest);
          return wires;
        });
  }

  // In the clear, the position of each window's winner.
  std::vector<u64> winners(const Array& x) const {
    const std::vector<Exact> values = exact_elements(x, dense_view(images));
    const Buffer<u64> positions(values.size());
    std::iota(positions.begin(), positions.end(), u64{0});
    const Buffer<u64> entries = gather(positions, all());
    std::vector<u64> best(entries.begin(), entries.begin() + pooled.size());
    for (std::size_t i = best.size(); i < entries.size();) {
      for (u64& leader : best) {
        const u64 entry = entries[i++];
        if (values[entry] > values[leader]) leader = entry;
      }
    }
    return best;
  }

  Shape images;
  Ints window;
  Ints stride;
  Windows windows;
  Shape pooled;
  std::int64_t places;
  bool screened;
};

Array picked(const Node& node, const Array& x, const Array& from) {
  const std::vector<Exact> values = exact_elements(from, dense_view(from.shape()));
  std::vector<Exact> results;
  for (const u64 position : Pool(node).winners(x)) results.push_back(values[position]);
  return exact_result(node, results);
}

Array spread(const Node& node, const Array& x, const Array& from) {
  const std::vector<Exact> values = exact_elements(from, dense_view(from.shape()));
  std::vector<Exact> results(x.size());
  std::size_t next = 0;
  for (const u64 position : Pool(node).winners(x)) results[position] += values[next++];
  return exact_result(node, results);
}

Wire lower_route(Lowering& plan, const Node& node, std::span<const Wire> operands) {
  const Pool pool(node);
  const std::vector<Wire> leads = pool.outcome(plan, operands[0]);
  const Expr values = comparable({plan, operands[1]});
  if (node.attribute<bool>("pick")) {
    return pool.play(values,
                     [&](std::size_t match, Expr, Expr) { return Expr(plan, leads[match]); });
  }

  const int bits = values.fraction_bits();
  const Bounds bounds = hull(values.bounds(), exactly(0));
  std::vector<Wire> shares(pool.places, values);
  const auto matches = pool.matches();
  for (std::size_t match = matches.size(); match-- > 0;) {
    const auto [first, second] = matches[match];
    const Expr whole(plan, shares[first]);
    const Expr later = whole.where_positive({plan, leads[match]}, true);
    shares[first] = (whole.words() - later.words()).from_words(bits, bounds);
    shares[second] = later;
  }
  const auto size = static_cast<std::size_t>(pool.images.size());
  if (pool.overlap() == 1) return plan.pad(plan.interleave(shares, 1), pool.all(), size);
  Wire total = plan.pad(shares[0], pool.at(0), size);
  for (std::int64_t place = 1; place < pool.places; ++place) {
    total = plan.add(total, plan.pad(shares[place], pool.at(place), size));
  }
  return total;
}

// The route takes two secrets, so a public operand joins the other's zeros.
Tensor route(const Node& pool, const Tensor& values, bool pick) {
  const Tensor& x = pool.inputs[0];
  const auto beside = [](const Tensor& tensor, const Tensor& other) {
    if (tensor.type().secret || !other.type().secret) return tensor;
    return tensor + sum(slice(other, {.stop = 0}));
  };
  Attributes attributes = pool.attributes;
  attributes["pick"] = pick;
  return apply(ops::max_pool2d_route(), {beside(x, values), beside(values, x)}, attributes);
}

Attributes geometry(const Ints& window, const Ints& stride) {
  return {{"window", window}, {"stride", stride}};
}

Size2d stride_of(Size2d window, const PoolOptions& options) {
  return options.stride.height == 0 && options.stride.width == 0 ? window : options.stride;
}

// Checks the arguments of a pooling function, before anything is built from them.
void require_pooling(std::string_view function, const Tensor& x, Size2d window,
                     const PoolOptions& options) {
  const Shape padded = zero_padded(function, x, options.padding).shape();
  try {
    static_cast<void>(
        Windows(padded, as_ints(window), as_ints(stride_of(window, options)), {1, 1}));
  } catch (const ShapeError& error) {
    throw ShapeError(fmt::format("{}: {}", function, error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", function, error.what()));
  }
  if (2 * options.padding.height > window.height || 2 * options.padding.width > window.width) {
    throw InputError(fmt::format("{}: the padding {} is more than half of the window {}", function,
                                 to_string(as_ints(options.padding)), to_string(as_ints(window))));
  }
}

}  // namespace

const OpDef& ops::max_pool2d() {
  static const OpDef op{
      .name = "mpc_max_pool2d",
      .summary = "The greatest element of each `window` of each image",
      .arity = {1},
      .defaults = geometry({2, 2}, {2, 2}),
      .infer =
          [](const Node& node) {
            return result_type(node, Pool(node).pooled, operand_bounds(node, 0), Kind::bit);
          },
      .reference = [](const Node& node,
                      std::span<const Array> x) { return picked(node, x[0], x[0]); },
      .lower = [](Lowering& plan, const Node& node,
                  std::span<const Wire> x) { return Pool(node).outcome(plan, x[0]).back(); },
      .gradient = [](const Tensor& result, const Tensor& upstream,
                     std::size_t) { return route(*result.node(), upstream, false); },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{{{{a, 1, b + 2, 4}}},
                                          {{{1, c, 4, a + 2}}, geometry({3, 2}, {1, 1})}};
          },
  };
  return op;
}

const OpDef& ops::max_pool2d_route() {
  static const OpDef op{
      .name = "mpc_max_pool2d_route",
      .summary = "Adds each of y at the winner of its window of x; with `pick`, reads y there",
      .arity = {2},
      .mixes_secrecy = false,
      .defaults = {{"window", Ints{2, 2}}, {"stride", Ints{2, 2}}, {"pick", false}},
      .infer =
          [](const Node& node) {
            const Pool pool(node);
            const bool pick = node.attribute<bool>("pick");
            Type type = node.operand(1);
            const Shape& wanted = pick ? pool.images : pool.pooled;
            if (type.shape != wanted) {
              throw ShapeError(
                  fmt::format("y has shape {}, not {}", to_string(type.shape), to_string(wanted)));
            }
            type.shape = pick ? pool.pooled : pool.images;
            type.bounds = held_bounds(type) *
                          Bounds(pick ? 1 : 0, pick ? 1 : static_cast<double>(pool.overlap()));
            if (type.kind == Kind::bit) type.kind = Kind::integer;
            type.wraps = false;
            return type;
          },
      .reference =
          [](const Node& node, std::span<const Array> x) {
            return node.attribute<bool>("pick") ? picked(node, x[0], x[1])
                                                : spread(node, x[0], x[1]);
          },
      .lower = lower_route,
      .gradient =
          [](const Tensor& result, const Tensor& upstream, std::size_t operand) {
            const Node& node = *result.node();
            if (operand == 0) return broadcast_to(mpc::constant(0.0), node.operand(0).shape);
            return route(node, upstream, !node.attribute<bool>("pick"));
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a, 1, 2 * b + 2, 3}, {a, 1, b + 1, 1}}},
                {{{1, c, 4, a + 2}, {1, c, 2, a + 1}}, geometry({3, 2}, {1, 1})},
                {{{a, c, 2, 4}, {a, c, 2, 4}}, {{"pick", true}}}};
          },
  };
  return op;
}

// Copies of the edge stand in for padding: a window that holds one also holds the edge itself.
Tensor max_pool2d(const Tensor& x, Size2d window, const PoolOptions& options) {
  require_pooling("max_pool2d", x, window, options);
  Tensor padded = x;
  for (const std::int64_t axis : {2, 3}) {
    const auto margin = static_cast<std::size_t>(as_ints(options.padding)[axis - 2]);
    if (margin == 0) continue;
    std::vector<Tensor> parts(margin, slice(padded, {.axis = axis, .stop = 1}));
    parts.push_back(padded);
    parts.insert(parts.end(), margin, slice(padded, {.axis = axis, .start = -1}));
    padded = concat(parts, {.axis = axis});
  }
  return apply(ops::max_pool2d(), {padded},
               geometry(as_ints(window), as_ints(stride_of(window, options))), options.name);
}

Tensor avg_pool2d(const Tensor& x, Size2d window, const PoolOptions& options) {
  require_pooling("avg_pool2d", x, window, options);
  const std::int64_t channels = x.shape()[1];
  const Tensor ones = broadcast_to(constant(1), {channels, 1, window.height, window.width});
  const Tensor totals = conv2d(x, ones,
                               {.stride = stride_of(window, options),
                                .padding = options.padding,
                                .groups = std::max<std::int64_t>(channels, 1)});
  return apply(ops::scale(), {totals},
               {{"divisor", static_cast<double>(window.height * window.width)}}, options.name);
}

}  // namespace mpc
