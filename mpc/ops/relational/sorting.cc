#include "tercet/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "mpc/core/axes.h"
#include "mpc/ops/builtin.h"
#include "mpc/ops/random/draws.h"
#include "mpc/ops/relational/unsorting.h"
#include "mpc/ops/typing.h"
#include "tercet/compare.h"
#include "tercet/draws.h"
#include "tercet/error.h"
#include "tercet/sources.h"

namespace mpc {
namespace {

constexpr std::size_t most_keys = 32;

// The keys are the operands from `first` on. Returns their length.
std::int64_t check_keys(const Node& node, std::size_t first) {
  const std::size_t count = node.inputs.size() - first;
  if (count > most_keys)
    throw LimitError(
        fmt::format("there are {} keys, but a sort takes at most {}", count, most_keys));
  if (node.attribute<Ints>("descending").size() != count)
    throw InputError("each key needs a direction");
  const Shape& shape = node.operand(first).shape;
  for (std::size_t i = first; i < node.inputs.size(); ++i) {
    if (shape.rank() == 1 && node.operand(i).shape == shape) continue;
    throw ShapeError(fmt::format("the keys must be vectors of one length, but key {} is {}{}",
                                 i - first + 1, to_string(node.operand(i).shape),
                                 i > first ? " and key 1 is " + to_string(shape) : ""));
  }
  return shape[0];
}

bool has_secret(const Node& node) {
  return std::ranges::any_of(node.inputs, [](const Tensor& input) { return input.type().secret; });
}

template <class Visit>
auto with_elements(const Array& array, Visit visit) {
  return array.kind() == Kind::real ? visit(array.reals()) : visit(array.integers());
}

Ints order_in_the_clear(const Node& node, std::span<const Array> keys) {
  Ints order(keys[0].size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = keys.size(); i-- > 0;) {
    const bool down = node.attribute<Ints>("descending")[i] != 0;
    with_elements(keys[i], [&](auto key) {
      std::ranges::stable_sort(
          order, [&](auto a, auto b) { return down ? key[b] < key[a] : key[a] < key[b]; });
    });
  }
  return order;
}

Type infer_sorted(const Node& node) {
  const std::int64_t rows = check_keys(node, 1);
  Type type = node.operand(0);
  if (type.shape.rank() == 0 || type.shape[0] != rows) {
    throw ShapeError(fmt::format("x is {}, but must have a row for each of the keys' {} elements",
                                 to_string(type.shape), rows));
  }
  if (!type.secret && has_secret(node)) {
    type.secret = true;
    if (type.kind == Kind::real) type.fraction_bits = bits_without_reals(node);
  }
  return type;
}

Array sorted_reference(const Node& node, std::span<const Array> operands) {
  const Ints order = order_in_the_clear(node, operands.subspan(1));
  const bool reverse = node.attribute<bool>("undo");
  return with_elements(operands[0], [&]<class T>(std::span<const T> x) {
    std::vector<T> result(x.size());
    for (std::int64_t i = 0; i < std::ssize(order); ++i) {
      const std::int64_t length = std::ssize(x) / std::ssize(order);
      std::copy_n(x.begin() + (reverse ? i : order[i]) * length, length,
                  result.begin() + (reverse ? order[i] : i) * length);
    }
    return Array(node.type.shape, std::move(result));
  });
}

Tensor sorted_gradient(const Tensor& result, const Tensor& upstream, std::size_t operand) {
  const Node& node = *result.node();
  if (operand > 0) return broadcast_to(constant(0.0), node.operand(operand).shape);
  std::vector<Tensor> operands = node.inputs;
  operands[0] = upstream;
  return apply(ops::sort_by(), operands,
               {{"descending", node.attribute<Ints>("descending")},
                {"undo", !node.attribute<bool>("undo")}});
}

Tensor apply_to_keys(const OpDef& op, std::vector<Tensor> operands,
                     const std::vector<SortKey>& keys, const std::string& name) {
  if (keys.empty()) throw InputError(fmt::format("{}: there is no key to sort by", op.name));
  Ints directions;
  for (const SortKey& key : keys) {
    operands.push_back(key.values);
    directions.push_back(key.descending ? 1 : 0);
  }
  return apply(op, operands, {{"descending", directions}}, name);
}

// A tensor's lanes along one axis, end to end. A lane's number is the first key of its elements.
class SortedLanes {
 public:
  SortedLanes(const Tensor& x, const SortOptions& options)
      : swap_(swap_with_last(x.shape(), options.axis)),
        lanes_(swapped(x)),
        flat_(reshape(lanes_, {lanes_.shape().size()})),
        name_(options.name) {
    const Tensor key = flat_.type().kind == Kind::bit ? to_integer(flat_) : flat_;
    keys_.push_back(options.descending ? descending(key) : SortKey(key));
    const std::int64_t length = lanes_.shape().extents().back();
    if (flat_.shape().size() <= length) return;
    Ints numbers(flat_.shape().size());
    for (std::int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = i / length;
    keys_.insert(keys_.begin(), constant(numbers));
    starts_ = keys_.front().values * length;
  }

  Tensor values() const { return restored(sort_by(flat_, keys_, {name_})); }
  Tensor indices() const {
    const Tensor positions = argsort(keys_, {name_});
    return restored(starts_ ? positions - *starts_ : positions);
  }
  Tensor put_back(const Tensor& sorted) const {
    return restored(unsorted(reshape(swapped(sorted), flat_.shape().extents()), keys_));
  }

 private:
  static Ints swap_with_last(const Shape& shape, std::int64_t axis) {
    Ints order(shape.rank());
    std::iota(order.begin(), order.end(), 0);
    const std::size_t index = axis_index(shape, axis);
    std::swap(order[index], order.back());
    return order;
  }

  Tensor swapped(const Tensor& x) const {
    return std::ranges::is_sorted(swap_) ? x : transpose(x, {swap_});
  }
  Tensor restored(const Tensor& flat) const {
    return swapped(reshape(flat, lanes_.shape().extents()));
  }

  Ints swap_;
  Tensor lanes_;
  Tensor flat_;
  std::string name_;
  std::vector<SortKey> keys_;
  std::optional<Tensor> starts_;
};

Tensor ranks_for_shuffle(const std::vector<Tensor>& tensors) {
  if (tensors.empty()) throw InputError("shuffle: the list of tensors is empty");
  const Shape& first = tensors[0].shape();
  for (const Tensor& x : tensors) {
    if (x.shape().rank() == 0) throw ShapeError("shuffle: a scalar has no rows: reshape it");
    if (x.shape()[0] == first[0]) continue;
    throw ShapeError(fmt::format("shuffle: shapes {} and {} must have the same number of rows",
                                 to_string(first), to_string(x.shape())));
  }
  return apply(ops::unbound_ranks(), {}, {{"rows", first[0]}});
}

std::vector<Tensor> sorted_by_ranks(const std::vector<Tensor>& tensors, const Tensor& ranks) {
  std::vector<Tensor> sorted;
  sorted.reserve(tensors.size());
  for (const Tensor& x : tensors) sorted.push_back(sort_by(x, {ranks}));
  return sorted;
}

}  // namespace

const OpDef& ops::argsort() {
  static const OpDef op{
      .name = "mpc_argsort",
      .summary = "The row numbers in the stable order of the keys",
      .arity = one_or_more,
      .defaults = {{"descending", Ints{0}}},
      .infer =
          [](const Node& node) {
            const std::int64_t rows = check_keys(node, 0);
            return Type{.shape = {rows},
                        .secret = has_secret(node),
                        .kind = Kind::integer,
                        .bounds = {0, static_cast<double>(std::max<std::int64_t>(rows - 1, 0))}};
          },
      .reference =
          [](const Node& node, std::span<const Array> keys) {
            return Array(node.type.shape, order_in_the_clear(node, keys));
          },
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> keys) {
            return plan.sorted_order(keys, node.attribute<Ints>("descending"));
          },
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t) {
            return std::vector<OpExample>{{{{a}}},
                                          {{{b}, {b}, {b}}, {{"descending", Ints{1, 0, 1}}}}};
          },
  };
  return op;
}

const OpDef& ops::sort_by() {
  static const OpDef op{
      .name = "mpc_sort_by",
      .summary = "The rows of x in the stable order of the other operands; `undo` puts them back",
      .arity = {2, one_or_more.most},
      .defaults = {{"descending", Ints{0}}, {"undo", false}},
      .infer = infer_sorted,
      .reference = sorted_reference,
      .lower =
          [](Lowering& plan, const Node& node, std::span<const Wire> operands) {
            const Wire order =
                plan.sorted_order(operands.subspan(1), node.attribute<Ints>("descending"));
            const Wire x = node.operand(0).secret
                               ? operands[0]
                               : plan.settle(operands[0], node.type.fraction_bits);
            return plan.permute(order, x, node.attribute<bool>("undo"));
          },
      .gradient = sorted_gradient,
      .error_ulps = 1,  // Of a public x under secret keys.
      .examples =
          [](std::int64_t a, std::int64_t b, std::int64_t c) {
            return std::vector<OpExample>{
                {{{a, c}, {a}}}, {{{b}, {b}, {b}}, {{"descending", Ints{0, 1}}, {"undo", true}}}};
          },
  };
  return op;
}

const OpDef& ops::random_ranks() {
  static const OpDef op{
      .name = "mpc_random_ranks",
      .summary = "The numbers below `rows`, in a uniformly random order that no party knows",
      .defaults = {{"rows", std::int64_t{0}}, {"draw", std::int64_t{0}}},
      .source = Source::hidden_ranks,
      .infer =
          [](const Node& node) {
            const auto rows = node.attribute<std::int64_t>("rows");
            return Type{.shape = {rows},
                        .kind = Kind::integer,
                        .bounds = {0, static_cast<double>(std::max<std::int64_t>(rows, 1) - 1)}};
          },
  };
  return op;
}

SortKey descending(const Tensor& key) {
  SortKey result(key);
  result.descending = true;
  return result;
}

Tensor argsort(const std::vector<SortKey>& keys, const NameOptions& options) {
  return apply_to_keys(ops::argsort(), {}, keys, options.name);
}

Tensor sort_by(const Tensor& x, const std::vector<SortKey>& keys, const NameOptions& options) {
  return apply_to_keys(ops::sort_by(), {x}, keys, options.name);
}

Tensor sort(const Tensor& x, const SortOptions& options) {
  return SortedLanes(x, options).values();
}

Tensor sort_indices(const Tensor& x, const SortOptions& options) {
  return SortedLanes(x, options).indices();
}

Tensor unsorted(const Tensor& x, const std::vector<SortKey>& keys) {
  const Tensor sorted = sort_by(x, keys);
  Attributes attributes = sorted.node()->attributes;
  attributes["undo"] = true;
  return apply(*sorted.node()->op, sorted.node()->inputs, attributes);
}

Tensor unsorted_lanes(const Tensor& sorted, const Tensor& x, const SortOptions& options) {
  return SortedLanes(x, options).put_back(sorted);
}

Tensor shuffle(const Tensor& x, const NameOptions& options) {
  return sort_by(x, {ranks_for_shuffle({x})}, options);
}

std::vector<Tensor> shuffle(const std::vector<Tensor>& tensors) {
  return sorted_by_ranks(tensors, ranks_for_shuffle(tensors));
}

std::vector<Tensor> shuffle_each_run(const std::vector<Tensor>& tensors) {
  return sorted_by_ranks(tensors, bound_draw(*ranks_for_shuffle(tensors).node(), 0));
}

std::vector<Tensor> shuffle(std::initializer_list<Tensor> tensors) {
  return shuffle(std::vector<Tensor>(tensors));
}

}  // namespace mpc
