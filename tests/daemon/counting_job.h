#pragma once

#include <cmath>
#include <string>

#include "daemon/daemons.h"
#include "tercet/tercet.h"

namespace mpc::testing {

/// Gradient descent towards the three numbers of a dataset, slowly enough for each step to show,
/// with an exact count beside it. A step that is lost or repeated changes the result, and so does
/// a share from another moment.
struct CountingJob {
  static constexpr const char* data = "x\n1\n-2\n3\n";
  static constexpr double rate = 0.001;

  Tensor x = input("x", {3}, {.owner = 1, .kind = Kind::integer});
  Tensor count = state("count", constant(std::vector<std::int64_t>{0, 0, 0}));
  Tensor weights = state("weights", constant(std::vector{0.0, 0.0, 0.0}), {.fraction_bits = 24});
  Program step{"step"};
  Program finish{"finish"};

  CountingJob() {
    step.update(count, count + x).update(weights, weights - (weights - x) * rate);
    finish.reveal("count", count).reveal("weights", weights);
  }

  /// It reads "lab:numbers", and saves the model "counted".
  Job job(std::int64_t steps) const {
    Job whole("counting");
    whole.feed(x, "lab:numbers").run(step, steps).run(finish).save("counted", {{{"count", count}}});
    return whole;
  }

  static void expect_right(const Results& results, std::int64_t steps) {
    const auto n = static_cast<double>(steps);
    EXPECT_EQ(results.at("count").values(), (std::vector{n, -2 * n, 3 * n}));
    const double part = 1 - std::pow(1 - rate, n);
    EXPECT_THAT(results.at("weights").values(),
                ::testing::Pointwise(::testing::DoubleNear(2e-4), {part, -2 * part, 3 * part}));
  }
};

/// Enough steps to outlast any test.
inline constexpr std::int64_t endless = 100'000'000;

}  // namespace mpc::testing
