#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "mpc/graph/graph.h"
#include "mpc/graph/op_def.h"

namespace tercet::v1 {
class TensorType;
}

namespace mpc {

void write_type(tercet::v1::TensorType& message, const Type& type);
Type read_type(const tercet::v1::TensorType& message);

/// The graph as a tercet.v1.ProgramGraph. Throws LimitError past protobuf's 2 GiB.
std::string serialize(const Graph& graph);

/// Builds each node again through `registry`, so what is parsed has passed every check that a graph
/// built here would. Throws LimitError past `limits`, and another mpc::Error for anything else.
std::shared_ptr<const Graph> parse_graph(std::string_view bytes, const Registry& registry,
                                         const GraphLimits& limits = {});

}  // namespace mpc
