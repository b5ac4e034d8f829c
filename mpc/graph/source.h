#pragma once

#include <optional>

#include "mpc/graph/node.h"
#include "tercet/party.h"

// What the rest of the library knows about inputs and states. The name of one is its node's name.
namespace mpc {

/// The owner of a secret input; none for a public input, or for any other node.
std::optional<Party> owner_of(const Node& node);

/// Whether this is a state that its node identifies, not its name.
bool is_anonymous(const Node& node);

/// Whether two nodes stand for the same value in a run: one node, or one input or state by name.
bool same_variable(const Node& left, const Node& right);

}  // namespace mpc
