#pragma once

#include <cstdint>

#include "mpc/graph/op_def.h"

// A random op has the attribute "draw". At 0 each run draws it afresh. Any other number names one
// draw, which is the same in all the runs of a session.
namespace mpc {

namespace ops {

/// What `uniform` and `shuffle` build: the ops of the same names, for which a session has yet to
/// choose a draw. Outside a session, as when they are serialised, they are those ops with draw 0.
const OpDef& unbound_uniform();
const OpDef& unbound_ranks();

}  // namespace ops

bool is_unbound_draw(const Node& node);
/// The random op that an unbound one stands for, with that draw.
Tensor bound_draw(const Node& unbound, std::int64_t draw);
/// 0 unless the node is a random op that names a draw.
std::int64_t draw_of(const Node& node);

}  // namespace mpc
