// The public functions against values worked out by hand, which also pins the ops' references.

#include <cmath>

#include "support/errors.h"
#include "support/ulp.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

using ::testing::ElementsAre;

class Functions : public ::testing::Test {
 protected:
  Tensor secret(const Shape& shape, const std::vector<double>& values) {
    return session_.share(Array(shape, values), {.fraction_bits = 16});
  }
  Array open(const Tensor& value) { return session_.reveal(value); }

  Session session_ = Session::simulate({.seed = 1});
  Tensor m_ = secret({2, 3}, {1, 2, 3, 4, 5, 6});
};

TEST_F(Functions, OperatorsBroadcast) {
  EXPECT_EQ(open(m_ + secret({3}, {10, 20, 30})), Array({2, 3}, {11, 22, 33, 14, 25, 36}));
  EXPECT_EQ(open(m_ * secret({2, 1}, {0.5, -1})), Array({2, 3}, {0.5, 1, 1.5, -4, -5, -6}));
  EXPECT_EQ(open(1 - -m_ / 4), Array({2, 3}, {1.25, 1.5, 1.75, 2, 2.25, 2.5}));
}

TEST_F(Functions, IntegersStayExactUpToTheEndsOfTheirRange) {
  const Tensor x = session_.share(std::vector<std::int64_t>{3037000499, -2});
  EXPECT_THAT(open(square(x) + 1).integers(), ElementsAre(9223372030926249002, 5));
  EXPECT_EQ(open(x * 0.5), Array({2}, {1518500249.5, -1}));
}

TEST_F(Functions, ProductsAndPowersOfIntegersAreExact) {
  EXPECT_EQ(open(prod(m_)).item(), 720);
  EXPECT_EQ(open(prod(m_, {.axes = {-1}, .keepdims = true})), Array({2, 1}, {6, 120}));
  EXPECT_EQ(open(prod(secret({0, 2}, {}), {.axes = {0}})), Array({2}, {1, 1}));
  const Tensor x = session_.share(std::vector<std::int64_t>{3, -2});
  EXPECT_THAT(open(integer_power(x, 39)).integers(),
              ElementsAre(4052555153018976267, -549755813888));
  EXPECT_THAT(open(integer_power(x, 0)).integers(), ElementsAre(1, 1));
  EXPECT_THROW(open(integer_power(x, 40)), RangeError);
  EXPECT_THROW(integer_power(x, -1), InputError);
  EXPECT_THROW(integer_power(m_, 2), InputError);
}

TEST_F(Functions, ALargeSecretMayMeetASmallFactorBesideALargeOne) {
  const Tensor x =
      session_.share(std::vector<double>{0x1p45, 3}, {.bounds = {0, 0x1p45}, .fraction_bits = 16});
  EXPECT_EQ(open(x * constant(Array({2}, {0.25, 1e9}))), Array({2}, {0x1p43, 3e9}));
}

TEST_F(Functions, MatmulFollowsNumpy) {
  const Tensor v = secret({3}, {1, 0, -1});
  EXPECT_EQ(open(matmul(m_, transpose(m_))), Array({2, 2}, {14, 32, 32, 77}));
  EXPECT_EQ(open(matmul(m_, v)), Array({2}, {-2, -2}));
  EXPECT_EQ(open(matmul(v, reshape(m_, {2, 3, 1}))), Array({2, 1}, {-2, -2}));
  EXPECT_EQ(open(matmul(reshape(m_, {2, 1, 3}), transpose(m_))),
            Array({2, 1, 2}, {14, 32, 32, 77}));
  EXPECT_EQ(open(dot(v, v)), Array(2.0));
}

TEST_F(Functions, LayoutFollowsNumpy) {
  EXPECT_EQ(open(reshape(m_, {-1, 2})), Array({3, 2}, {1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(open(slice(m_, {.axis = 1, .start = -2})), Array({2, 2}, {2, 3, 5, 6}));
  EXPECT_EQ(open(slice(m_, {.axis = -1, .step = 2})), Array({2, 2}, {1, 3, 4, 6}));
  EXPECT_EQ(open(concat({m_, secret({2, 1}, {7, 8})}, {.axis = 1})),
            Array({2, 4}, {1, 2, 3, 7, 4, 5, 6, 8}));
  EXPECT_EQ(open(sum(m_, {.axes = {0}})), Array({3}, {5, 7, 9}));
  EXPECT_EQ(open(mean(m_, {.axes = {1}, .keepdims = true})), Array({2, 1}, {2, 5}));
}

TEST_F(Functions, PublicConstantsAreNeverRoundedToSixteenBits) {
  const Tensor large = secret({1, 2}, {1e12, 3e9});
  EXPECT_NEAR(open(scale(large, 1e-7)).values()[0], 1e5, ulp);
  EXPECT_NEAR(open(large * constant(std::vector{1e-5, 1.0 / 3e9})).values()[1], 1, ulp);
  EXPECT_NEAR(open(matmul(large, constant(std::vector{1e-9, 1e-7}))).item(), 1300, ulp);
  EXPECT_EQ(
      open(mean(session_.share(std::vector<double>(1000000, 3), {.fraction_bits = 16}))).item(), 3);
}

TEST_F(Functions, ProductsTooLargeFor64BitsRunWide) {
  const InputOptions bounded{.bounds = {0, 2e6}, .fraction_bits = 16};
  EXPECT_EQ(open(session_.share(1231234.0, bounded) * session_.share(1231235.0, bounded)).item(),
            1515938393990);
  EXPECT_EQ(open(square(session_.share(65536.0, bounded))).item(), 4294967296);
  const InputOptions precise{.fraction_bits = 32};
  EXPECT_EQ(open(session_.share(2.0, precise) * session_.share(3.0, precise)).item(), 6);
}

TEST_F(Functions, ResultsBeyondTheirTypeAreRefusedByName) {
  const Tensor x = session_.share(1e9, {.bounds = {0, 1e9}, .fraction_bits = 16});
  EXPECT_THAT([&] { open(mul(x, x, {.name = "area"})); },
              fails_with<RangeError>("mpc_elementwise_mul 'area'"));
  EXPECT_THAT([&] { open(constant(1LL << 62) * 2); }, fails_with<RangeError>("64-bit integer"));
  const Tensor fed = public_input("offset", {}, {.bounds = {0, 1e30}});
  session_.feed(fed, 1e20);
  EXPECT_THAT([&] { open(m_ + fed); },
              fails_with<RangeError>("mpc_elementwise_add", "public operand"));
  EXPECT_EQ(open(x).item(), 1e9);
}

TEST_F(Functions, BadArgumentsAreRefusedWhereTheNodeIsBuilt) {
  const Tensor v = secret({2}, {1, 2});
  EXPECT_THAT([&] { add(m_, v, {.name = "bias"}); },
              fails_with<ShapeError>("'bias'", "[2, 3]", "[2]"));
  EXPECT_THAT([&] { matmul(m_, m_); }, fails_with<ShapeError>("matmul", "3 columns meet 2 rows"));
  EXPECT_THAT([&] { dot(m_, v); }, fails_with<ShapeError>("dot", "[2, 3]", "[2]"));
  EXPECT_THAT([&] { reshape(m_, {4, -1}); }, fails_with<ShapeError>("[2, 3]", "[4, -1]"));
  EXPECT_THAT([&] { broadcast_to(m_, {3}); }, fails_with<ShapeError>("[2, 3]", "[3]"));
  EXPECT_THAT([&] { transpose(m_, {.axes = {0}}); }, fails_with<ShapeError>("every axis"));
  EXPECT_THAT([&] { sum(m_, {.axes = {2}}); }, fails_with<ShapeError>("no axis 2"));
  EXPECT_THAT([&] { sum(m_, {.axes = {1, -1}}); }, fails_with<ShapeError>("repeat"));
  EXPECT_THAT([&] { mean(slice(m_, {.stop = 0})); },
              fails_with<ShapeError>("mpc_mean", "no elements"));
  EXPECT_THAT([&] { concat({m_, v}); }, fails_with<ShapeError>("part 1"));
  EXPECT_THAT([&] { slice(m_, {.step = 0}); }, fails_with<InputError>("step"));
  EXPECT_THAT([&] { return m_ / 0; }, fails_with<InputError>("divisor"));
  EXPECT_THAT([&] { return m_ * std::nan(""); }, fails_with<InputError>("NaN"));
  EXPECT_THAT([] { input("x", {2}, {}); }, fails_with<InputError>("'x'", "owner"));
}

}  // namespace
}  // namespace mpc::testing
