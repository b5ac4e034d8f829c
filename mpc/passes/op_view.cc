// Ops by name, for passes that are written against the public headers.

#include <utility>

#include "mpc/ops/builtin.h"
#include "tercet/passes.h"

namespace mpc {

std::string_view OpView::name() const { return result_.node()->op->name; }

const std::vector<Tensor>& OpView::operands() const {
  // A state's initial value belongs to a run of its own.
  static const std::vector<Tensor> none;
  const Node& node = *result_.node();
  return node.op->source == Source::none ? node.inputs : none;
}

const Attributes& OpView::attributes() const { return result_.node()->attributes; }

Tensor make_op(std::string_view name, std::vector<Tensor> operands, Attributes attributes,
               const NameOptions& options) {
  return apply(builtin_ops().at(name), std::move(operands), std::move(attributes), options.name);
}

}  // namespace mpc
