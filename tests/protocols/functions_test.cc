#include <cmath>

#include "mpc/protocols/common/tables.h"
#include "mpc/protocols/semi_honest/exp2.h"
#include "mpc/protocols/semi_honest/log2.h"
#include "mpc/protocols/semi_honest/series.h"
#include "protocols/settings.h"

namespace mpc::testing {
namespace {

constexpr u64 unit = u64{1} << 55;

long double real(u64 word, int fraction_bits) {
  return std::ldexp(static_cast<long double>(static_cast<std::int64_t>(word)), -fraction_bits);
}

void expect_powers(const std::vector<u64>& exponents, const std::vector<u64>& powers) {
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    const long double exact = std::exp2(real(exponents[i], 55));
    ASSERT_LE(std::abs(real(powers[i], 0) - exact), 1 + 5e-10 * exact) << real(exponents[i], 55);
  }
}

std::vector<u64> run_exp2(ThreeParties& parties, const Sharing<u64>& t, Party dealer = 0) {
  return opened(parties.run([&](Channel c) { return exp2(c, t.replicated(c)); }, dealer));
}

TEST(Exp2, IsRightOverItsWholeInterval) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    std::vector<u64> t;
    for (const u64 word : seeded_stream(7)->words<u64>(4000)) t.push_back(word % (62 * unit));
    for (u64 whole = 0; whole < 62; ++whole) {
      t.insert(t.end(), {whole * unit - 1, whole * unit, whole * unit + 1, 62 * unit - 1});
    }
    expect_powers(t, run_exp2(parties, Sharing<u64>(t, random), dealer));
  });
}

TEST(Exp2, IsRightJustAboveMinusOne) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    const std::vector<u64> t(2000, (unit >> 10) - unit);
    expect_powers(t, run_exp2(parties, Sharing<u64>(t, random), dealer));
  });
}

TEST(Exp2, KeepsTheThirtyThirdBitOfAMantissa) {
  // With party 0 dealing, lambda is -2, so its fraction is just under 1, and m's is too.
  const auto minus_ones = edited_stream(seeded_stream(1), [](std::span<std::byte> drawn, int) {
    std::ranges::fill(drawn, std::byte{0xFF});
  });
  const std::vector<u64> t{40 * unit - 3, 61 * unit - 3};
  ThreeParties parties;
  expect_powers(t, run_exp2(parties, Sharing<u64>(t, *minus_ones)));
}

TEST(Exp2, RoundsWithoutBias) {
  ThreeParties parties;
  const std::vector<u64> t(8192, unit / 2);
  double total = 0;
  for (const u64 power : run_exp2(parties, Sharing<u64>(t, *seeded_stream(1)))) total += power;
  EXPECT_NEAR(total / 8192, std::sqrt(2), 0.025);
}

TEST(Log2, IsRightAtEveryWidth) {
  in_every_setting([](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (int width = 1; width <= 62; ++width) {
      std::vector<u64> x;
      for (int bit = 0; bit < width; ++bit) {
        const u64 lead = u64{1} << bit;
        x.insert(x.end(), {lead, lead + 1 % lead, 2 * lead - 1});
        for (const u64 word : seeded_stream(64 * width + bit)->words<u64>(3)) {
          x.push_back(lead + word % lead);
        }
      }
      const Sharing<u64> shares(x, random);
      const std::vector<u64> logs = opened(
          parties.run([&](Channel c) { return log2(c, shares.replicated(c), width); }, dealer));
      for (std::size_t i = 0; i < x.size(); ++i) {
        ASSERT_NEAR(real(logs[i], 55), std::log2(real(x[i], 0)), 1e-8) << x[i] << " in " << width;
      }
    }
  });
}

struct Fitted {
  const FourierSeries* table;
  double (*function)(double);
  double error;
  double least;
  double most;
};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double gelu(double x) { return x * (1 + std::erf(x / std::sqrt(2))) / 2; }

TEST(FourierSeries, EveryTableKeepsItsErrorAndItsRange) {
  const std::vector<Fitted> fits{{&function_tables::sigmoid_16, sigmoid, 0x1p-16, 0, 1},
                                 {&function_tables::sigmoid_20, sigmoid, 0x1p-20, 0, 1},
                                 {&function_tables::tanh_16, std::tanh, 0x1p-16, -1, 1},
                                 {&function_tables::tanh_20, std::tanh, 0x1p-20, -1, 1},
                                 {&function_tables::erf_16, std::erf, 0x1p-16, -1, 1},
                                 {&function_tables::erf_20, std::erf, 0x1p-20, -1, 1},
                                 {&function_tables::gelu_16, gelu, 0x1p-16, -1, 6},
                                 {&function_tables::gelu_20, gelu, 0x1p-20, -1, 6}};
  in_every_setting([&](ThreeParties& parties, RandomStream& random, Party dealer) {
    for (const Fitted& fit : fits) {
      for (const int bits : {0, 16, series_input_bits}) {
        std::vector<u64> x;
        for (int i = -500; i <= 500; ++i) {
          x.push_back(static_cast<std::int64_t>(std::ldexp(fit.table->high * i / 500, bits)));
        }
        const Sharing<u64> shares(x, random);
        const std::vector<u64> y = opened(parties.run(
            [&](Channel c) { return series(c, shares.replicated(c), bits, fit.table); }, dealer));
        for (std::size_t i = 0; i < x.size(); ++i) {
          const long double value = real(y[i], 55);
          ASSERT_NEAR(value, fit.function(real(x[i], bits)), fit.error) << real(x[i], bits);
          ASSERT_TRUE(fit.least <= value && value <= fit.most) << real(x[i], bits);
        }
      }
    }
  });
}

TEST(Functions, CostWhatTheyDeclare) {
  const Sharing<u64> x(std::vector<u64>(8, 5), *seeded_stream(1));
  expect_cost(256, 2, [&](Channel c) { return exp2(c, x.replicated(c)); });
  expect_cost(128 * std::ssize(function_tables::erf_16.harmonics), 1,
              [&](Channel c) { return series(c, x.replicated(c), 16, &function_tables::erf_16); });
  expect_cost(4263, 15, [&](Channel c) { return log2(c, x.replicated(c), 62); });
  expect_cost(2688, 12, [&](Channel c) { return log2(c, x.replicated(c), 24); });
}

TEST(Functions, SendTheSameForAnyWordsAndAnyCount) {
  const auto expect_same_traffic = [](auto protocol) {
    for (const std::size_t count : {0, 1, 100}) {
      const auto traffic = [&](const Buffer<u64>& words) {
        const Sharing<u64> x({words.begin(), words.end()}, *seeded_stream(1));
        ThreeParties parties;
        parties.run([&](Channel c) { return protocol(c, x.replicated(c)); });
        return parties.wiretap().frame_sizes();
      };
      EXPECT_EQ(traffic(seeded_stream(2)->words<u64>(count)), traffic(filled<u64>(count, 1)));
    }
  };
  expect_same_traffic([](Channel c, const Replicated<u64>& x) { return exp2(c, x); });
  expect_same_traffic([](Channel c, const Replicated<u64>& x) { return log2(c, x, 40); });
  expect_same_traffic([](Channel c, const Replicated<u64>& x) {
    return series(c, x, 16, &function_tables::gelu_16);
  });
}

}  // namespace
}  // namespace mpc::testing
