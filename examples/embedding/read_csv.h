#pragma once

#include <Eigen/Core>
#include <string>

namespace example {

/// The numbers under the header of a plain CSV file. It stands for however you load your data.
Eigen::MatrixXd read_csv(const std::string& path);

}  // namespace example
