#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tercet/data_frame.h"

namespace mpc::tables {

/// In the order of `ColumnType`.
inline constexpr std::array<std::string_view, 5> type_names{"integer", "real", "boolean", "text",
                                                            "time"};

inline std::string_view name_of(ColumnType type) {
  return type_names.at(static_cast<std::size_t>(type));
}

}  // namespace mpc::tables
