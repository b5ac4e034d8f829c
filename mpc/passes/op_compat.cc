#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "mpc/graph/intervals.h"
#include "mpc/ops/builtin.h"
#include "tercet/error.h"
#include "tercet/passes.h"

namespace mpc {
namespace {

template <class T, class Predicate>
auto if_holds(Predicate predicate) {
  return [predicate = std::move(predicate)](const Attribute& value, const Attribute&) {
    const T* held = std::get_if<T>(&value);
    return held != nullptr && predicate(*held);
  };
}

// A long double holds every 64-bit integer, so the comparisons are exact.
template <class Predicate>
auto if_number(Predicate predicate) {
  return [predicate = std::move(predicate)](const Attribute& value, const Attribute&) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
      return predicate(static_cast<long double>(*integer));
    }
    const auto* real = std::get_if<double>(&value);
    return real != nullptr && predicate(static_cast<long double>(*real));
  };
}

struct AttributeText {
  std::string operator()(const auto& number) const { return fmt::format("{}", number); }
  std::string operator()(const std::string& text) const { return "'" + text + "'"; }
  std::string operator()(const Ints& list) const { return to_string(list); }
  std::string operator()(const Type& type) const { return "a " + to_string(type); }
  std::string operator()(const Array& array) const {
    return "an array of shape " + to_string(array.shape());
  }
};

std::string text_of(const Attribute& value) { return std::visit(AttributeText(), value); }

template <class Compat>
Compat& declare(std::map<std::string, Compat>& declared, const std::string& name, Compat compat,
                std::string_view what, std::string_view op) {
  const auto [entry, is_new] = declared.emplace(name, std::move(compat));
  if (!is_new) {
    throw InputError(fmt::format(
        "the contract of {} declares {} '{}' twice: chain its conditions in one declaration", op,
        what, name));
  }
  return entry->second;
}

std::map<std::string, std::vector<Tensor>> input_slots(const Tensor& result) {
  constexpr std::array names{"x", "y", "z"};
  const bool is_list = result.node()->op->arity.most == one_or_more.most;
  const OpView op(result);
  std::map<std::string, std::vector<Tensor>> slots;
  for (std::size_t i = 0; i < op.operands().size(); ++i) {
    slots[names.at(is_list ? 0 : std::min(i, names.size() - 1))].push_back(op.operands()[i]);
  }
  return slots;
}

}  // namespace

AttrCompat& AttrCompat::require(std::string demand, Test test) {
  conditions_.emplace_back(std::move(demand), std::move(test));
  return *this;
}

AttrCompat& AttrCompat::is_string_in(std::set<std::string> allowed) {
  const std::string demand = fmt::format("one of '{}'", fmt::join(allowed, "', '"));
  return require(demand, if_holds<std::string>([set = std::move(allowed)](const std::string& x) {
                   return set.contains(x);
                 }));
}

AttrCompat& AttrCompat::is_string_match(std::function<bool(const std::string&)> predicate) {
  return require("a string that the pass accepts", if_holds<std::string>(std::move(predicate)));
}

AttrCompat& AttrCompat::is_int_in(std::set<std::int64_t> allowed) {
  const std::string demand = fmt::format("one of the integers {}", fmt::join(allowed, ", "));
  return require(demand, if_holds<std::int64_t>([set = std::move(allowed)](std::int64_t x) {
                   return set.contains(x);
                 }));
}

AttrCompat& AttrCompat::is_num_gt(double limit) {
  return require(fmt::format("a number > {}", limit), if_number([=](auto x) { return x > limit; }));
}

AttrCompat& AttrCompat::is_num_ge(double limit) {
  return require(fmt::format("a number >= {}", limit),
                 if_number([=](auto x) { return x >= limit; }));
}

AttrCompat& AttrCompat::is_num_lt(double limit) {
  return require(fmt::format("a number < {}", limit), if_number([=](auto x) { return x < limit; }));
}

AttrCompat& AttrCompat::is_num_le(double limit) {
  return require(fmt::format("a number <= {}", limit),
                 if_number([=](auto x) { return x <= limit; }));
}

AttrCompat& AttrCompat::is_num_eq(double number) {
  return require(fmt::format("the number {}", number),
                 if_number([=](auto x) { return x == number; }));
}

AttrCompat& AttrCompat::is_num_match(std::function<bool(double)> predicate) {
  return require("a number that the pass accepts",
                 if_number([accepts = std::move(predicate)](auto x) {
                   return accepts(static_cast<double>(x));
                 }));
}

AttrCompat& AttrCompat::is_bool_eq(bool flag) {
  return require(text_of(flag), if_holds<bool>([=](bool x) { return x == flag; }));
}

AttrCompat& AttrCompat::is_list_match(std::function<bool(const Ints&)> predicate) {
  return require("a list that the pass accepts", if_holds<Ints>(std::move(predicate)));
}

AttrCompat& AttrCompat::is_left_default() {
  return require("left at its default", std::equal_to<Attribute>());
}

AttrCompat& AttrCompat::is_optional() {
  optional_ = true;
  return *this;
}

InputOrOutputCompat& InputOrOutputCompat::require(std::string demand, Test test) {
  conditions_.emplace_back(std::move(demand), std::move(test));
  return *this;
}

InputOrOutputCompat& InputOrOutputCompat::is_tensor() {
  single_ = true;
  return *this;
}

InputOrOutputCompat& InputOrOutputCompat::is_optional() {
  optional_ = true;
  return *this;
}

InputOrOutputCompat& InputOrOutputCompat::is_secret() {
  return require("be secret", [](const Type& type) { return type.secret; });
}

InputOrOutputCompat& InputOrOutputCompat::is_public() {
  return require("be public", [](const Type& type) { return !type.secret; });
}

InputOrOutputCompat& InputOrOutputCompat::has_kind(Kind kind) {
  constexpr std::array demands{"hold reals", "hold integers", "hold bits"};
  return require(demands.at(static_cast<std::size_t>(kind)),
                 [=](const Type& type) { return type.kind == kind; });
}

InputOrOutputCompat& InputOrOutputCompat::has_fraction_bits(int least, int most) {
  return require(fmt::format("have {} to {} fraction bits", least, most), [=](const Type& type) {
    return type.fraction_bits >= least && type.fraction_bits <= most;
  });
}

InputOrOutputCompat& InputOrOutputCompat::is_bounded() {
  return require("have known bounds", [](const Type& type) { return type.bounds.known(); });
}

InputOrOutputCompat& InputOrOutputCompat::is_within(const Bounds& limits) {
  return require(fmt::format("lie within [{}, {}]", limits.low(), limits.high()),
                 [=](const Type& type) { return contains(limits, type.bounds); });
}

OpCompat::OpCompat(std::string op) : name_(std::move(op)) { builtin_ops().at(name_); }

AttrCompat& OpCompat::add_attr(const std::string& name) {
  return declare(attributes_, name, AttrCompat(this), "attribute", name_);
}

InputOrOutputCompat& OpCompat::add_input(const std::string& name) {
  return declare(inputs_, name, InputOrOutputCompat(this), "input", name_);
}

InputOrOutputCompat& OpCompat::add_output(const std::string& name) {
  return declare(outputs_, name, InputOrOutputCompat(this), "output", name_);
}

std::optional<std::string> OpCompat::violation(const Tensor& result) const {
  std::optional<std::string> fault;
  if (OpView(result).name() != name_) fault = "the contract is for " + name_;
  if (!fault) fault = attribute_violation(result);
  if (!fault) fault = slot_violation("input", inputs_, input_slots(result));
  if (!fault) fault = slot_violation("output", outputs_, {{"out", {result}}});
  if (!fault) return std::nullopt;
  return result.node()->describe() + ": " + *fault;
}

std::optional<std::string> OpCompat::attribute_violation(const Tensor& result) const {
  const Node& node = *result.node();
  for (const auto& [name, compat] : attributes_) {
    if (compat.optional_ || node.attributes.contains(name)) continue;
    return fmt::format("it has no attribute '{}'", name);
  }
  for (const auto& [name, value] : node.attributes) {
    const Attribute& registered = *node.op->default_of(name);
    const auto declared = attributes_.find(name);
    if (declared == attributes_.end()) {
      if (value == registered) continue;
      return fmt::format("attribute '{}' is {}, which the contract does not expect", name,
                         text_of(value));
    }
    for (const auto& [demand, test] : declared->second.conditions_) {
      if (test(value, registered)) continue;
      return fmt::format("attribute '{}' is {}, but must be {}", name, text_of(value), demand);
    }
  }
  return std::nullopt;
}

std::optional<std::string> OpCompat::slot_violation(
    std::string_view side, const Slots& declared,
    const std::map<std::string, std::vector<Tensor>>& held) {
  for (const auto& [name, compat] : declared) {
    if (!compat.optional_ && !held.contains(name))
      return fmt::format("it has no {} '{}'", side, name);
  }
  for (const auto& [name, tensors] : held) {
    const auto found = declared.find(name);
    if (found == declared.end()) {
      return fmt::format("{} '{}' is in use, which the contract does not expect", side, name);
    }
    const InputOrOutputCompat& compat = found->second;
    if (compat.single_ && tensors.size() != 1) {
      return fmt::format("{} '{}' holds {} tensors, but must hold one", side, name, tensors.size());
    }
    for (const Tensor& tensor : tensors) {
      for (const auto& [demand, test] : compat.conditions_) {
        if (test(tensor.type())) continue;
        return fmt::format("{} '{}' is a {}, but must {}", side, name, to_string(tensor.type()),
                           demand);
      }
    }
  }
  return std::nullopt;
}

}  // namespace mpc
