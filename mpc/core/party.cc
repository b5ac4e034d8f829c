#include "tercet/party.h"

#include <fmt/format.h>

#include "tercet/error.h"

namespace mpc {

void Party::refuse(int number) {
  throw InputError(fmt::format("there is no party {}: the parties are 0, 1 and 2", number));
}

}  // namespace mpc
