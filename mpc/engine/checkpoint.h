#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mpc/engine/engine.h"
#include "mpc/io/shares/share_file.h"
#include "mpc/network/transport.h"

// One party's side of saving and loading, in step with the other two. A failure at any party is the
// same InputError at all three, and leaves the transport usable.
namespace mpc {

/// Saves one value for each entry of `request`, sealed if there is a `key`.
void save_checkpoint(Transport& transport, const CheckpointRequest& request,
                     std::span<const StoredValue> values, const KeyReader& key);

struct LoadedCheckpoint {
  Metadata metadata;
  /// One for each entry of the request, in the type that it was saved with.
  std::vector<Held> values;
};

/// The newest checkpoint that all three hold, or none if no save was ever completed.
std::optional<LoadedCheckpoint> load_checkpoint(Transport& transport,
                                                const CheckpointRequest& request,
                                                const KeyReader& key);

}  // namespace mpc
