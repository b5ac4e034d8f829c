#include "mpc/graph/op_def.h"

#include <fmt/format.h>

#include "tercet/error.h"

namespace mpc {

const Attribute* OpDef::default_of(std::string_view key) const {
  static const Attribute unset = false;
  if (key == precise_attribute) return &unset;
  const auto found = defaults.find(key);
  return found == defaults.end() ? nullptr : &found->second;
}

void Registry::add(const OpDef& op) {
  if (!ops_.emplace(op.name, &op).second) {
    throw InputError(fmt::format("the op {} is registered twice", op.name));
  }
}

const OpDef& Registry::at(std::string_view name) const {
  const auto found = ops_.find(name);
  if (found == ops_.end()) {
    throw InputError(fmt::format("this version of Tercet has no op '{}'", name));
  }
  return *found->second;
}

}  // namespace mpc
