#include "mpc/ops/op_classes.h"

#include <string>

#include "mpc/graph/op_def.h"

namespace mpc {

bool is_one_of(const Node& node, std::string_view names) {
  return names.find(" " + std::string(node.op->name.substr(4)) + " ") != std::string_view::npos;
}

bool is_elementwise(const Node& node) {
  if (is_one_of(node, " sum ")) return node.attribute<Ints>("axes").empty();
  return is_one_of(
      node,
      " elementwise_add elementwise_sub elementwise_mul square scale scale_by wrapping less "
      "less_equal greater greater_equal equal not_equal to_bit logical_and logical_or logical_xor "
      "logical_not where relu abs sign minimum maximum clip floor ceil round to_integer to_real "
      "floor_divide remainder exp log reciprocal sqrt rsqrt pow divide sigmoid tanh erf gelu "
      "softplus check_range to_fixed rough_log order_code times_rate decay where_positive ");
}

}  // namespace mpc
