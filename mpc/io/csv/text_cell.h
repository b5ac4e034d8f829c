#pragma once

#include <string>

namespace mpc {

/// A text as a cell of a CSV file, which a spreadsheet shows and does not run.
std::string text_cell(const std::string& text);

}  // namespace mpc
