#pragma once

#include <vector>

#include "tercet/explanation.h"
#include "tercet/program.h"

namespace mpc {

/// The openings of `program.explain()`, without the work of its forecasts.
std::vector<Explanation::Opening> explain_openings(const Program& program);

}  // namespace mpc
