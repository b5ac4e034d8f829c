#include "federated/stages/markers.h"

#include <fmt/format.h>

#include <cmath>

#include "federated/stages/stages.h"
#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"
#include "tercet/math.h"

namespace mpc::federated {
namespace {

[[noreturn]] void refuse_outside_a_round(const Node& node) {
  throw InputError(node.describe() + " has a value only in a round: wrap the program in a " +
                   "FederatedComputation, and call that");
}

OpDef marker(std::string_view name, std::size_t operands, Attributes defaults,
             Type (*infer)(const Node&)) {
  return {.name = name,
          .summary = {},
          .arity = {operands},
          .defaults = std::move(defaults),
          .infer = infer,
          .reference = [](const Node& node, std::span<const Array>) -> Array {
            refuse_outside_a_round(node);
          },
          .lower = [](Lowering&, const Node& node, std::span<const Wire>) -> Wire {
            refuse_outside_a_round(node);
          },
          .gradient = [](const Tensor& result, const Tensor&, std::size_t) -> Tensor {
            throw InputError(
                fmt::format("gradients cannot pass back through {}: have each contributor take its "
                            "own, and sum those",
                            result.node()->describe()));
          }};
}

}  // namespace

Type DataInput::padded_type() const {
  Type padded = type;
  if (rows != Rows::exactly) padded.bounds = hull(type.bounds, exactly(0));
  return padded;
}

Type DataInput::presence_type() const {
  return {.shape = {type.shape[0]}, .kind = Kind::integer, .bounds = {0, 1}};
}

const OpDef& markers::data() {
  static const OpDef op =
      marker("mpc_contributor_input", 0, {{"type", Type{}}, {"declaration", std::string()}},
             [](const Node& node) { return node.attribute<Type>("type"); });
  return op;
}

const OpDef& markers::presence() {
  static const OpDef op = marker("mpc_rows_present", 1, {}, [](const Node& node) {
    if (node.inputs[0].node()->op != &data()) throw InputError("it takes a contributor input");
    return DataInput{.name = {}, .type = node.operand(0)}.presence_type();
  });
  return op;
}

// The total's bounds wait for the computation's options.
const OpDef& markers::total() {
  static const OpDef op =
      marker("mpc_federated_sum", 1, {{"type", Type{}}, {"one_hot", false}, {"clip_norm", 0.0}},
             [](const Node& node) {
               aggregate_of(node).require_sound();
               Type type = node.attribute<Type>("type");
               type.bounds = {};
               return type;
             });
  return op;
}

const OpDef& markers::count() {
  static const OpDef op = marker("mpc_contributor_count", 0, {},
                                 [](const Node&) { return count_type(most_contributors); });
  return op;
}

DataInput data_input_of(const Node& node) {
  v1::DataInput message;
  if (!message.ParseFromString(node.attribute<std::string>("declaration")))
    throw InputError(node.describe() + " is malformed; declare it with contributor_input");
  return decode_input(message);
}

Aggregate aggregate_of(const Node& node) {
  return {node.describe(), node.attribute<Type>("type"), node.attribute<bool>("one_hot"),
          node.attribute<double>("clip_norm")};
}

}  // namespace mpc::federated

namespace mpc {

Tensor contributor_input(const std::string& name, const Shape& shape,
                         const ContributorInputOptions& options) {
  InputOptions declared{.owner = 0,
                        .bounds = options.bounds,
                        .kind = options.kind,
                        .fraction_bits = options.fraction_bits};
  if (const std::optional<Dictionary>& words = options.dictionary) {
    declared.kind = Kind::integer;
    declared.bounds = {words->lookup("") < 0 ? -1.0 : 0.0, static_cast<double>(words->size() - 1)};
  }
  const federated::v1::DataInput message =
      federated::encode_input({name, input(name, shape, declared).type(), options.rows,
                               options.columns, options.scale, options.dictionary});
  return apply(federated::markers::data(), {},
               {{"type", federated::decode_input(message).padded_type()},
                {"declaration", message.SerializeAsString()}},
               name);
}

Tensor rows_present(const Tensor& input) { return apply(federated::markers::presence(), {input}); }

Tensor federated_sum(const Tensor& x, const AggregateOptions& options) {
  const bool real = x.type().kind == Kind::real;
  const bool one_hot = options.one_hot || (x.node()->op == &ops::one_hot() && !options.clip_norm);
  Bounds bounds = one_hot ? Bounds(0, 1) : options.bounds;
  if (!bounds.known()) bounds = clamped(x.type().bounds, bounds);
  if (const std::optional<double> norm = options.clip_norm) {
    if (!std::isfinite(*norm) || *norm <= 0)
      throw InputError(fmt::format("federated_sum: .clip_norm is {}, but must be above 0", *norm));
    bounds = clamped(hull(bounds, exactly(0)), within(real ? *norm : std::ceil(*norm)));
  }
  if (!real) bounds = {std::floor(bounds.low()), std::ceil(bounds.high())};
  const int bits = bits_as_real(x);
  const Type type{.shape = x.shape(),
                  .kind = real ? Kind::real : Kind::integer,
                  .fraction_bits = real ? bits : 0,
                  .bounds = bounds};
  return apply(federated::markers::total(), {x},
               {{"type", type}, {"one_hot", one_hot}, {"clip_norm", options.clip_norm.value_or(0)}},
               options.name);
}

Tensor federated_mean(const Tensor& x, const AggregateOptions& options) {
  return federated_sum(x, options) / contributor_count();
}

Tensor contributor_count() { return apply(federated::markers::count(), {}); }

}  // namespace mpc
