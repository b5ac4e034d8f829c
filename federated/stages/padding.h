#pragma once

#include "federated/stages/stages.h"

// An input that takes fewer rows than it has is padded with zeros. These throw InputError, naming
// the op and the mask that it needs, if a result would differ from that of the rows alone.
namespace mpc::federated {

/// For stages as they were written, before the passes. What cannot be followed is refused.
void require_padding_ignored(const Stages& stages);

/// For stages that were built elsewhere, perhaps by an earlier release. The passes blur what a mask
/// does, so this judges only what has none.
void require_padding_ignored_or_masked(const Stages& stages);

}  // namespace mpc::federated
