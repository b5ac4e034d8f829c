#include "mpc/engine/old_entries.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "mpc/core/encoding.h"
#include "mpc/core/precise.h"
#include "mpc/engine/state_table.h"
#include "tercet/compare.h"

namespace mpc {
namespace {

// An entry may have any name, but a session calls Adam's states by a label and a number.
bool has_label(const CheckpointRequest::Entry& entry, std::string_view label) {
  const std::size_t number = entry.state.rfind('#');
  return number != std::string::npos && entry.state.substr(0, number).ends_with(label);
}

// Adam's gradients were times 2^8, and are times 2^-5.
double factor_for(const CheckpointRequest::Entry& entry) {
  if (has_label(entry, "/first_moment")) return 0x1p-13;
  return has_label(entry, "/second_moment") ? 0x1p-26 : 1;
}

}  // namespace

Type upgraded_type(const CheckpointRequest::Entry& wanted, Type saved) {
  const bool is_weight = has_label(wanted, "first_weight") || has_label(wanted, "second_weight");
  if (is_weight && !saved.secret && saved.shape.rank() == 0) saved.shape = wanted.type.shape;
  return saved;
}

StoredValue upgraded_value(StoredValue saved, const Type& upgraded) {
  const auto* clear = std::get_if<Array>(&saved);
  if (clear == nullptr || clear->shape() == upgraded.shape) return saved;
  return Array(upgraded.shape, std::vector(upgraded.shape.size(), clear->item()));
}

bool can_load(const Type& state, Type saved) {
  // Otherwise it would take a check, and so open a verdict.
  const bool fits = saved.fraction_bits > 0 &&
                    std::min(saved.bounds.magnitude(), representable(saved.fraction_bits).high()) <=
                        largest_stored_precise;
  saved.bounds = state.bounds;
  if (state.fraction_bits == precise && fits) saved.fraction_bits = precise;
  return saved == state;
}

void load_states(Engine& engine, Transport& transport, const CheckpointRequest& request,
                 std::vector<Held> saved) {
  for (std::size_t i = 0; i < saved.size(); ++i) {
    const CheckpointRequest::Entry& wanted = request.entries[i];
    if (saved[i].type.fraction_bits != wanted.type.fraction_bits)
      saved[i].value = lengthened(engine, transport, saved[i], wanted.type, factor_for(wanted));
    saved[i].type = wanted.type;
  }
  for (std::size_t i = 0; i < saved.size(); ++i)
    engine.set_state(request.entries[i].state, saved[i]);
}

Replicated<u64> lengthened(Engine& engine, Transport& transport, const Held& held, const Type& type,
                           double factor) {
  const Tensor from = named_state("stored#fixed", held.type);
  const Tensor to = named_state("stored#precise", type);
  Tensor value = scale(to_real(from, {.fraction_bits = precise}), factor);
  // Fixed point rounds its bounds outwards.
  if (value.type().bounds.low() < type.bounds.low()) value = maximum(value, type.bounds.low());
  if (value.type().bounds.high() > type.bounds.high()) value = minimum(value, type.bounds.high());
  engine.set_state(from.name(), held);
  const auto graph = std::make_shared<const Graph>(Program("make precise").update(to, value));
  engine.run(transport, {graph, {to.name()}});
  engine.take_state(from.name());
  return std::get<Replicated<u64>>(engine.take_state(to.name()).value);
}

}  // namespace mpc
