#include "layers/onnx/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tercet/error.h"
#include "tercet/nn.h"

namespace mpc::onnx {
namespace {

// A small file can ask for a huge constant.
constexpr std::int64_t most_evaluated = std::int64_t{1} << 28;

}  // namespace

const Tensor& Call::operator[](std::size_t input) const {
  require(has(input), fmt::format("it lacks its input {}", input));
  return *inputs_[input];
}

std::vector<Tensor> Call::all() const {
  std::vector<Tensor> tensors{(*this)[0]};
  for (std::size_t i = 1; i < inputs_.size(); ++i) tensors.push_back((*this)[i]);
  return tensors;
}

Array Call::known(std::size_t input) const {
  require(!(*this)[input].type().secret,
          fmt::format("its input {} must follow from constants and shapes, and not from a secret",
                      input));
  return evaluate((*this)[input]);
}

std::optional<Array> Call::array(const std::string& name) const {
  const auto found = step_.attributes.find(name);
  if (found == step_.attributes.end()) return std::nullopt;
  require(std::holds_alternative<Array>(found->second), "its '" + name + "' must be numbers");
  return std::get<Array>(found->second);
}

std::int64_t Call::integer(const std::string& name, std::optional<std::int64_t> otherwise) const {
  const Ints values = integers(name, otherwise ? Ints{*otherwise} : Ints());
  require(values.size() == 1, "it needs one integer as its '" + name + "'");
  return values[0];
}

double Call::real(const std::string& name, double otherwise) const {
  return array(name).value_or(otherwise).item();
}

std::string Call::text(const std::string& name, const std::string& otherwise) const {
  const auto found = step_.attributes.find(name);
  if (found == step_.attributes.end()) return otherwise;
  const Texts* texts = std::get_if<Texts>(&found->second);
  require(texts != nullptr && texts->size() == 1, "its '" + name + "' must be one text");
  return texts->front();
}

Ints Call::integers(const std::string& name, const Ints& otherwise) const {
  return array(name).value_or(otherwise).integers();
}

std::optional<Array> Call::setting(const std::string& name, std::size_t input) const {
  return has(input) ? known(input) : array(name);
}

Ints Call::list(const std::string& name, std::size_t input) const {
  return setting(name, input).value_or(Ints()).integers();
}

std::int64_t Call::axis(std::optional<std::int64_t> otherwise) const {
  return axis_within(integer("axis", otherwise), (*this)[0].shape().rank());
}

void require(bool holds, const std::string& problem) {
  if (!holds) throw InputError(problem);
}

std::int64_t axis_within(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank)
    throw ShapeError(fmt::format("there is no axis {} among {}", axis, rank));
  return axis < 0 ? axis + rank : axis;
}

Array evaluate(const Tensor& x) {
  if (x.shape().size() > most_evaluated) {
    throw LimitError(fmt::format("it makes a constant of shape {}, past the limit of 2^28 elements",
                                 to_string(x.shape())));
  }
  return Session::cleartext().reveal(x);
}

Tensor as_secret(const Tensor& x) {
  if (x.type().secret) return as_number(x);
  return x + state("zero", zeros(x, {}), {.anonymous = true, .bounds = {0, 0}});
}

Tensor as_bits(const Tensor& x) { return x.type().kind == Kind::bit ? x : to_bit(x); }

Tensor as_number(const Tensor& x) { return x.type().kind == Kind::bit ? to_integer(x) : x; }

Tensor as_real(const Tensor& x) { return x.type().kind == Kind::real ? x : to_real(x); }

Tensor zeros(const Tensor& like, const Shape& shape) {
  return broadcast_to(like.type().kind == Kind::real ? constant(0.0) : constant(0), shape);
}

Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& positions) {
  if (axis == 0) return take(as_number(x), positions);
  Ints order(x.shape().rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  const Tensor taken = take(transpose(as_number(x), {.axes = order}), positions);

  const std::int64_t added = positions.shape().rank();
  order.resize(taken.shape().rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + added, order.begin() + added + axis);
  return transpose(taken, {.axes = order});
}

Tensor padded(const Tensor& x, std::int64_t axis, std::int64_t before, std::int64_t after,
              const Tensor& fill) {
  if (before == 0 && after == 0) return x;
  const auto margin = [&](std::int64_t extent) {
    Ints extents = x.shape().extents();
    extents.at(axis) = extent;
    return broadcast_to(fill, extents);
  };
  return concat({margin(before), x, margin(after)}, {.axis = axis});
}

}  // namespace mpc::onnx
