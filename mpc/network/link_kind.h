#pragma once

#include <array>
#include <string_view>

#include "tercet/link.h"

namespace mpc {

inline constexpr std::array all_link_kinds{LinkKind::grpc, LinkKind::direct};

/// "grpc" or "direct".
std::string_view name_of(LinkKind kind);
/// The reverse. Throws InputError for any other word.
LinkKind parse_link_kind(std::string_view name);

}  // namespace mpc
