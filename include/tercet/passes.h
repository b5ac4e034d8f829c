#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tercet/attributes.h"
#include "tercet/ops.h"

// Passes rewrite a program before it goes to the parties. docs/passes.md has an example.
namespace mpc {

/// The op that gives a tensor its value. The references that it returns last as long as the tensor.
class OpView {
 public:
  explicit OpView(const Tensor& result) : result_(result) {}

  /// Its registered name, such as "mpc_matmul". docs/ops.md lists them.
  std::string_view name() const;
  /// An input or a state has none.
  const std::vector<Tensor>& operands() const;
  /// All that the op has, with those left at their defaults.
  const Attributes& attributes() const;

 private:
  Tensor result_;
};

/// Applies the op registered as `name`. Attributes that are left out take their defaults. Throws
/// InputError or ShapeError if there is no such op, or if the arguments do not suit it.
Tensor make_op(std::string_view name, std::vector<Tensor> operands, Attributes attributes = {},
               const NameOptions& options = {});

/// What a pass can ask and tell while it looks at one op.
class PassContext {
 public:
  virtual ~PassContext() = default;

  /// How many operands, updates and outputs a tensor is in the program as it now stands. Having a
  /// gradient taken with respect to it counts as well.
  virtual std::size_t uses(const Tensor& tensor) const = 0;
  /// Notes, for `explain`, why the op is left as it is although it matched.
  virtual void skip(std::string reason) = 0;
};

/// A named rewrite of programs, for `Program::add_pass`. It must do the same at every party.
class Pass {
 public:
  explicit Pass(std::string name) : name_(std::move(name)) {}
  virtual ~Pass() = default;

  const std::string& name() const { return name_; }

  /// Sees each computed op once, after its operands have been rewritten, and may return what is to
  /// take its place. That is skipped if it differs in shape, kind, secrecy, fraction bits or
  /// wrapping.
  virtual std::optional<Tensor> rewrite(const Tensor& root, PassContext& context) const = 0;

 private:
  std::string name_;
};

class OpCompat;

/// What a contract assumes of one attribute. A value of the wrong type fails a condition.
class AttrCompat {
 public:
  AttrCompat& is_string_in(std::set<std::string> allowed);
  AttrCompat& is_string_match(std::function<bool(const std::string&)> predicate);
  AttrCompat& is_int_in(std::set<std::int64_t> allowed);
  /// A number is an integer or a real.
  AttrCompat& is_num_gt(double limit);
  AttrCompat& is_num_ge(double limit);
  AttrCompat& is_num_lt(double limit);
  AttrCompat& is_num_le(double limit);
  AttrCompat& is_num_eq(double number);
  AttrCompat& is_num_match(std::function<bool(double)> predicate);
  AttrCompat& is_bool_eq(bool flag);
  /// For a list of integers, such as axes or a stride.
  AttrCompat& is_list_match(std::function<bool(const std::vector<std::int64_t>&)> predicate);
  /// It equals the op's registered default.
  AttrCompat& is_left_default();
  /// The op need not have this attribute. If it does, the conditions apply.
  AttrCompat& is_optional();

  /// Returns to the contract.
  OpCompat& end() { return *contract_; }

 private:
  friend class OpCompat;
  using Test = std::function<bool(const Attribute& value, const Attribute& registered)>;

  explicit AttrCompat(OpCompat* contract) : contract_(contract) {}
  AttrCompat& require(std::string demand, Test test);

  OpCompat* contract_;
  bool optional_ = false;
  std::vector<std::pair<std::string, Test>> conditions_;
};

/// What a contract assumes of one input or output slot. A condition applies to every tensor in it.
class InputOrOutputCompat {
 public:
  /// The slot holds exactly one tensor.
  InputOrOutputCompat& is_tensor();
  /// The op need not have this slot. If it does, the conditions apply.
  InputOrOutputCompat& is_optional();
  InputOrOutputCompat& is_secret();
  InputOrOutputCompat& is_public();
  InputOrOutputCompat& has_kind(Kind kind);
  /// From `least` to `most`.
  InputOrOutputCompat& has_fraction_bits(int least, int most);
  /// Both ends of its interval are finite.
  InputOrOutputCompat& is_bounded();
  /// Its interval lies within `limits`.
  InputOrOutputCompat& is_within(const Bounds& limits);

  /// Returns to the contract.
  OpCompat& end() { return *contract_; }

 private:
  friend class OpCompat;
  using Test = std::function<bool(const Type&)>;

  explicit InputOrOutputCompat(OpCompat* contract) : contract_(contract) {}
  InputOrOutputCompat& require(std::string demand, Test test);

  OpCompat* contract_;
  bool optional_ = false;
  bool single_ = false;
  std::vector<std::pair<std::string, Test>> conditions_;
};

/// A contract: all that a pass assumes of one op. An attribute that is not declared must be at its
/// default, and a slot that is not declared must not be in use.
///
/// The input slots are "x", "y" and "z", by position. An op that takes any number of operands has
/// them all in "x". The output slot is "out".
class OpCompat {
 public:
  /// Throws InputError unless an op is registered as `op`.
  explicit OpCompat(std::string op);

  const std::string& name() const { return name_; }

  /// Each throws InputError if `name` has been declared already.
  AttrCompat& add_attr(const std::string& name);
  InputOrOutputCompat& add_input(const std::string& name);
  InputOrOutputCompat& add_output(const std::string& name);

  /// How the op that gives `result` breaks the contract, or nothing if it is compatible.
  std::optional<std::string> violation(const Tensor& result) const;

 private:
  using Slots = std::map<std::string, InputOrOutputCompat>;

  std::optional<std::string> attribute_violation(const Tensor& result) const;
  static std::optional<std::string> slot_violation(
      std::string_view side, const Slots& declared,
      const std::map<std::string, std::vector<Tensor>>& held);

  std::string name_;
  std::map<std::string, AttrCompat> attributes_;
  Slots inputs_;
  Slots outputs_;
};

/// The base of fusions. A rewrite is skipped, with the reason in `explain`, unless every op of the
/// match and of its replacement has a contract and meets it, and no inner value has another user.
class OpCompatSensiblePass : public Pass {
 public:
  using Pass::Pass;

  /// Throws InputError if the pass has no contracts.
  std::optional<Tensor> rewrite(const Tensor& root, PassContext& context) const final;

 protected:
  /// Returns the stored contract, to go on declaring. Throws InputError if its op has one already.
  OpCompat& add_op_compat(OpCompat contract);

  /// The ops of the pattern that ends at `root`, with `root` first; or none.
  virtual std::vector<Tensor> match(const Tensor& root) const = 0;
  /// What takes the root's place, built on the operands of `ops`, which have met their contracts.
  /// If it throws InputError or ShapeError, the rewrite is skipped for that reason.
  virtual Tensor replace(const std::vector<Tensor>& ops) const = 0;

 private:
  std::optional<std::string> violation(const Tensor& op) const;
  std::optional<std::string> replacement_violation(const std::vector<Tensor>& ops,
                                                   const Tensor& replacement) const;

  std::map<std::string, OpCompat, std::less<>> contracts_;
};

}  // namespace mpc
