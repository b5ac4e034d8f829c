#pragma once

#include <string>
#include <vector>

#include "tercet/error.h"
#include "tercet/session.h"

// What `describe`, `train` and `predict` on a `Table` do alike.
namespace mpc::analytics {

/// Throws InputError if a caller who is one party has named no recipient.
void require_recipient(const Session& session, const std::vector<Party>& to);

/// A message with each of the command's flags as the option of that name, such as "min_group".
std::string with_option_names(std::string message);

/// Returns `work()`, whose errors then name options and not flags.
template <class Work>
auto naming_options(const Work& work) try {
  return work();
} catch (const InputError& error) {
  throw InputError(with_option_names(error.what()));
} catch (const LimitError& error) {
  throw LimitError(with_option_names(error.what()));
} catch (const RangeError& error) {
  throw RangeError(with_option_names(error.what()));
}

}  // namespace mpc::analytics
