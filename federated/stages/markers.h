#pragma once

#include <optional>
#include <string>
#include <vector>

#include "federated/stages/aggregate.h"
#include "mpc/graph/op_def.h"
#include "tercet/federated.h"

// The ops that mark where a round's graph is to be cut. They are outside the registry, and never
// reach a party.
namespace mpc::federated {

/// A contributor input as it was declared.
struct DataInput {
  std::string name;
  /// Its bounds are those of the rows that are there, and need not include the padding.
  Type type;
  Rows rows = Rows::exactly;
  std::vector<std::string> columns{};
  double scale = 1;
  std::optional<Dictionary> dictionary{};

  /// Of the whole input, and of its `rows_present`.
  Type padded_type() const;
  Type presence_type() const;
};

namespace markers {

const OpDef& data();
/// (data)
const OpDef& presence();
/// (a contributor's value)
const OpDef& total();
const OpDef& count();

}  // namespace markers

/// What a `data` node and a `total` node stand for.
DataInput data_input_of(const Node& node);
Aggregate aggregate_of(const Node& node);

}  // namespace mpc::federated
