#include "mpc/graph/hashing.h"

#include "mpc/graph/op_def.h"

namespace mpc {
namespace {

struct HashAttribute {
  Hasher* hasher;

  void operator()(bool value) const { hasher->integer(value ? 1 : 0); }
  void operator()(std::int64_t value) const { hasher->integer(value); }
  void operator()(double value) const { hasher->real(value); }
  void operator()(const std::string& value) const { hasher->text(value); }
  void operator()(const Ints& value) const { hasher->integers(value); }
  void operator()(const Array& value) const { hasher->array(value); }
  void operator()(const Type& value) const { hasher->type(value); }
};

}  // namespace

void hash_attributes(Hasher& hasher, const Node& node) {
  for (const auto& [key, value] : node.attributes) {
    if (value == *node.op->default_of(key)) continue;
    hasher.text(key);
    std::visit(HashAttribute{&hasher}, value);
  }
  hasher.text("");
}

}  // namespace mpc
