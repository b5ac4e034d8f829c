#pragma once

#include "mpc/engine/engine.h"

// The entries of checkpoints and stored models that the first release wrote in another form. It
// kept one of each of Adam's two public weights for all parameters, where each now has its own. And
// its reals were fixed point, where a state that states no fraction bits is now precise.
namespace mpc {

/// An entry as it was saved, with a public weight spread over the shape that is `wanted`.
Type upgraded_type(const CheckpointRequest::Entry& wanted, Type saved);
StoredValue upgraded_value(StoredValue saved, const Type& upgraded);

/// Whether a state of the one type can take an entry of the other, bounds aside.
bool can_load(const Type& state, Type saved);
/// Makes the `saved` entries the values of the request's states, in the types that it wants. If
/// one fails, none changes. All three parties call it in step.
void load_states(Engine& engine, Transport& transport, const CheckpointRequest& request,
                 std::vector<Held> saved);

/// Fixed point or integers, times `factor`, as the shares of a precise real of that type. All three
/// parties call it in step.
Replicated<u64> lengthened(Engine& engine, Transport& transport, const Held& held, const Type& type,
                           double factor = 1);

}  // namespace mpc
