#pragma once

#include <string>

#include "tercet/array.h"

namespace mpc {

/// The reals, of shape [records, record...], that PaddleFL shared into NAME.part0 to NAME.part2.
/// `name` may have one of those endings. Throws InputError, naming the file, if one is missing, cut
/// short, out of place or from another sharing.
Array read_paddle_shares(const std::string& name, const Shape& record);

}  // namespace mpc
