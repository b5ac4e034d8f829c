#pragma once

#include <tercet/tercet.h>

#include <Eigen/Core>
#include <functional>
#include <optional>

namespace example {

/// Gives a party's table. It is called only for parties that the session acts for.
using LoadTable = std::function<Eigen::MatrixXd(mpc::Party)>;

/// Fits a linear model to the features of parties 0 and 1 and the labels of party 2. Returns the
/// mean squared error if the session acts for party 2.
std::optional<double> train(mpc::Session& session, const LoadTable& load);

}  // namespace example
