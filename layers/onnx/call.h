#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "layers/onnx/network.h"
#include "tercet/math.h"

namespace mpc::onnx {

/// The most positions along an axis, for an op that lists them.
inline constexpr std::int64_t longest_axis = std::int64_t{1} << 24;

/// A step with the tensors that it reads.
class Call {
 public:
  Call(const Step& step, std::int64_t opset, std::vector<std::optional<Tensor>> inputs = {})
      : step_(step), opset_(opset), inputs_(std::move(inputs)) {}

  std::int64_t opset() const { return opset_; }
  std::size_t output_count() const { return step_.outputs.size(); }

  bool has(std::size_t input) const { return input < inputs_.size() && inputs_[input]; }
  /// Throws InputError if it is left out.
  const Tensor& operator[](std::size_t input) const;
  std::vector<Tensor> all() const;
  /// The values of an input, which must follow from constants and shapes.
  Array known(std::size_t input) const;

  /// An attribute, or `otherwise`.
  std::int64_t integer(const std::string& name, std::optional<std::int64_t> otherwise = {}) const;
  double real(const std::string& name, double otherwise) const;
  std::string text(const std::string& name, const std::string& otherwise) const;
  std::optional<Array> array(const std::string& name) const;
  Ints integers(const std::string& name, const Ints& otherwise) const;
  /// What older operator sets have as an attribute, and newer ones as an input.
  std::optional<Array> setting(const std::string& name, std::size_t input) const;
  Ints list(const std::string& name, std::size_t input) const;
  /// The attribute "axis" of the first input, counted from 0.
  std::int64_t axis(std::optional<std::int64_t> otherwise) const;

 private:
  const Step& step_;
  std::int64_t opset_;
  std::vector<std::optional<Tensor>> inputs_;
};

/// Throws InputError with `problem` unless `holds`.
void require(bool holds, const std::string& problem);
/// From 0 to `rank` - 1, given one from -`rank` on.
std::int64_t axis_within(std::int64_t axis, std::int64_t rank);
/// Computes in the clear a tensor that reads no input.
Array evaluate(const Tensor& x);
/// The same values as a secret, for an op that takes no other.
Tensor as_secret(const Tensor& x);
/// ONNX's booleans come as bits or as integers.
Tensor as_bits(const Tensor& x);
Tensor as_number(const Tensor& x);
Tensor as_real(const Tensor& x);
/// Zeros of the kind of `like`.
Tensor zeros(const Tensor& like, const Shape& shape);
/// The slices of x along `axis` that `positions` name, in their shape.
Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& positions);
/// x with copies of the scalar `fill` at both ends of `axis`.
Tensor padded(const Tensor& x, std::int64_t axis, std::int64_t before, std::int64_t after,
              const Tensor& fill);

}  // namespace mpc::onnx
