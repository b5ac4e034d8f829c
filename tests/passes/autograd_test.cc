#include <algorithm>

#include "support/errors.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

TEST(Gradients, AddUpOverEveryPathAndAreZeroWithoutOne) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(std::vector{1.0, -2.0}, {.fraction_bits = 16});
  const Tensor unused = session.share(std::vector{5.0}, {.fraction_bits = 16});
  const Tensor inner = x * x;
  const std::vector<Tensor> slopes = gradients(sum(inner * x + 3 * x), {x, unused, inner});
  EXPECT_EQ(session.reveal(slopes[0]), Array({2}, {6, 15}));  // 3x^2 + 3.
  EXPECT_EQ(session.reveal(slopes[1]), Array({1}, {0}));
  EXPECT_EQ(session.reveal(slopes[2]), Array({2}, {1, -2}));
}

TEST(Gradients, CanBeTakenTwice) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(2.0, {.fraction_bits = 16});
  const Tensor slope = gradients(square(x) * x, {x})[0];
  EXPECT_EQ(session.reveal(gradients(slope, {x})[0]).item(), 12);  // 6x.
}

TEST(Gradients, TreatStatesOfOneNameAsOneVariable) {
  const Tensor w = state("w", constant(3.0), {.fraction_bits = 16});
  const Tensor again = state("w", constant(3.0), {.fraction_bits = 16});
  EXPECT_EQ(Session::simulate().reveal(gradients(w * again, {w})[0]).item(), 6);
}

TEST(Gradients, OfAMeanOverManyRowsKeepTheirPrecision) {
  Session session = Session::simulate({.seed = 1});
  const Tensor one = session.share(1.0, {.fraction_bits = 16});
  const Tensor thousands = session.share(std::vector<double>(200, 1000), {.fraction_bits = 16});
  EXPECT_NEAR(session.reveal(gradients(mean(log(one * thousands)), {one})[0]).item(), 1, 0.01);

  const Tensor zero = session.share(0.0, {.fraction_bits = 16});
  const Tensor h = zero * session.share(std::vector<double>(200000, 1), {.fraction_bits = 16});
  EXPECT_NEAR(session.reveal(gradients(mean(h + square(h)), {zero})[0]).item(), 1, 0x1p-16);
  const Tensor with_penalty = sum(h) / 400000 - 0.001 * square(zero - 1000);
  EXPECT_NEAR(session.reveal(gradients(with_penalty, {zero})[0]).item(), 2.5, 0x1p-15);
}

TEST(Gradients, HaveTheirTypesBeforeTheyAreExpanded) {
  const Tensor x = input("x", {2, 3}, {.owner = 0, .bounds = {-2, 2}, .fraction_bits = 20});
  const Tensor offset = input("offset", {3}, {.owner = 1, .fraction_bits = 16});
  const std::vector<Tensor> slopes = gradients(sum(x * x + offset), {x, offset});
  EXPECT_EQ(slopes[0].type(), (Type{.shape = {2, 3}, .fraction_bits = 20, .bounds = {-4, 4}}));
  EXPECT_EQ(slopes[1].type(), (Type{.shape = {3}, .secret = false, .bounds = {2, 2}}));
}

TEST(Gradients, OfOneCallShareOneSweep) {
  const Tensor a = input("a", {2, 2}, {.owner = 0, .fraction_bits = 16});
  const Tensor b = input("b", {2, 2}, {.owner = 1, .fraction_bits = 16});
  const std::vector<Tensor> slopes = gradients(sum(square(matmul(matmul(a, b), b))), {a, b});
  const Explanation explanation = Program("p")
                                      .reveal("a", slopes[0])
                                      .reveal("b", slopes[1])
                                      .disable_pass("common_subexpressions")
                                      .explain();
  // Two forward, and two backward for each.
  EXPECT_EQ(std::ranges::count(explanation.ops, "mpc_matmul", &Explanation::Op::name), 6);
}

TEST(Gradients, CanGiveAStateItsInitialValue) {
  Session session = Session::simulate({.seed = 1});
  const Tensor x = session.share(3.0, {.fraction_bits = 16});
  const Tensor slope = gradients(square(x), {x})[0];
  EXPECT_EQ(session.reveal(state("named", slope)).item(), 6);
  const Tensor anonymous = state("anonymous", slope + 1, {.anonymous = true});
  EXPECT_NO_THROW(Program("p").reveal("value", anonymous).explain());
  EXPECT_EQ(session.reveal(anonymous).item(), 7);
}

TEST(Gradients, WithRespectToAGradientKeepItApartFromAnEqualOne) {
  Session session = Session::simulate({.seed = 1});
  const Tensor a = session.share(1.0, {.fraction_bits = 16});
  const Tensor b = session.share(2.0, {.fraction_bits = 16});
  const std::vector<Tensor> slopes = gradients(square(a + b), {a, b});
  EXPECT_EQ(session.reveal(gradients(slopes[0] * 2 + slopes[1] * 3, {slopes[0]})[0]).item(), 2);
}

TEST(Gradients, NeedOneRealLoss) {
  const Tensor x = input("x", {2}, {.owner = 0, .fraction_bits = 16});
  const Tensor n = input("n", {2}, {.owner = 0, .kind = Kind::integer});
  EXPECT_THAT([&] { gradients(x, {x}); }, fails_with<ShapeError>("[2]", "mean or sum"));
  EXPECT_THAT([&] { gradients(sum(x * n), {n}); }, fails_with<InputError>("'n'", "integers"));
}

}  // namespace
}  // namespace mpc::testing
