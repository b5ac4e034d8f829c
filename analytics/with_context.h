#pragma once

#include <string>
#include <string_view>

#include "tercet/error.h"

namespace mpc::analytics {

/// Returns `work()`. A RangeError names an op, which means little to someone who has only typed a
/// command, so `hint` goes first and says what it means for them.
template <class Work>
auto with_context(std::string_view hint, const Work& work) {
  try {
    return work();
  } catch (const RangeError& error) {
    throw RangeError(std::string(hint) + " (" + error.what() + ")");
  }
}

}  // namespace mpc::analytics
