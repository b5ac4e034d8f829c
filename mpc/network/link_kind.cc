#include "mpc/network/link_kind.h"

#include <fmt/format.h>

#include "tercet/error.h"

namespace mpc {

std::string_view name_of(LinkKind kind) { return kind == LinkKind::direct ? "direct" : "grpc"; }

LinkKind parse_link_kind(std::string_view name) {
  for (const LinkKind kind : all_link_kinds) {
    if (name_of(kind) == name) return kind;
  }
  throw InputError(fmt::format(R"("{}" is not a kind of link; choose grpc or direct)", name));
}

}  // namespace mpc
