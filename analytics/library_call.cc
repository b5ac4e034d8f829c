#include "analytics/library_call.h"

#include "tercet/error.h"

namespace mpc::analytics {

void require_recipient(const Session& session, const std::vector<Party>& to) {
  if (session.party() && to.empty())
    throw InputError("under join, say who learns the result, such as {.to = {0}}");
}

}  // namespace mpc::analytics
