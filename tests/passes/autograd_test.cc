#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

TEST(Gradients, AddUpOverEveryPathAndAreZeroWithoutOne) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(std::vector{1.0, -2.0});
  const Tensor unused = session.share(std::vector{5.0});
  const Tensor inner = x * x;
  const std::vector<Tensor> slopes = gradients(sum(inner * x + 3 * x), {x, unused, inner});
  EXPECT_EQ(session.reveal(slopes[0]), Array({2}, {6, 15}));  // 3x^2 + 3.
  EXPECT_EQ(session.reveal(slopes[1]), Array({1}, {0}));
  EXPECT_EQ(session.reveal(slopes[2]), Array({2}, {1, -2}));
}

TEST(Gradients, CanBeTakenTwice) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(2.0);
  const Tensor slope = gradients(square(x) * x, {x})[0];
  EXPECT_EQ(session.reveal(gradients(slope, {x})[0]).item(), 12);  // 6x.
}

TEST(Gradients, TreatStatesOfOneNameAsOneVariable) {
  const Tensor w = state("w", constant(3.0));
  const Tensor again = state("w", constant(3.0));
  EXPECT_EQ(Session::simulate().reveal(gradients(w * again, {w})[0]).item(), 6);
}

TEST(Gradients, OfAMeanOverManyRowsKeepTheirPrecision) {
  Session session = Session::simulate({.seed = 1});
  const Tensor one = session.share(1.0);
  const Tensor thousands = session.share(std::vector<double>(200, 1000));
  EXPECT_NEAR(session.reveal(gradients(mean(log(one * thousands)), {one})[0]).item(), 1, 0.01);

  const Tensor zero = session.share(0.0);
  const Tensor h = zero * session.share(std::vector<double>(200000, 1));
  EXPECT_NEAR(session.reveal(gradients(mean(h + square(h)), {zero})[0]).item(), 1, 0x1p-16);
  const Tensor with_penalty = sum(h) / 400000 - 0.001 * square(zero - 1000);
  EXPECT_NEAR(session.reveal(gradients(with_penalty, {zero})[0]).item(), 2.5, 0x1p-15);
}

TEST(Gradients, NeedOneRealLoss) {
  const Tensor x = input("x", {2}, {.owner = 0});
  const Tensor n = input("n", {2}, {.owner = 0, .kind = Kind::integer});
  EXPECT_THAT([&] { gradients(x, {x}); }, fails_with<ShapeError>("[2]", "mean or sum"));
  EXPECT_THAT([&] { gradients(sum(x * n), {n}); }, fails_with<InputError>("'n'", "integers"));
}

}  // namespace
}  // namespace mpc::testing
