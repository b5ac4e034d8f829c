#include "bench/workloads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <string>

#include "bench/aggregate.h"
#include "bench/training.h"
#include "tercet/compare.h"
#include "tercet/math.h"
#include "tercet/ops.h"
#include "tercet/relational.h"
#include "tercet/sorting.h"

namespace mpc::bench {
namespace {

// As the peers have.
constexpr int bits = 16;
constexpr double ulp = 1.0 / (1 << bits);
constexpr std::int64_t bound = 8;

std::vector<std::int64_t> draw_integers(std::int64_t count, std::int64_t low, std::int64_t high) {
  std::mt19937_64 generator(std::random_device{}());
  std::uniform_int_distribution<std::int64_t> distribution(low, high);
  std::vector<std::int64_t> values(static_cast<std::size_t>(count));
  std::ranges::generate(values, [&] { return distribution(generator); });
  return values;
}

// Multiples of the ulp: encoding them is exact, and so are their products in double precision.
std::vector<double> draw_reals(std::int64_t count, const Bounds& range = {-bound, bound}) {
  const auto low = static_cast<std::int64_t>(std::ceil(range.low() / ulp));
  const auto high = static_cast<std::int64_t>(std::floor(range.high() / ulp));
  std::vector<double> values(static_cast<std::size_t>(count));
  std::ranges::transform(draw_integers(count, low, high), values.begin(),
                         [](std::int64_t units) { return static_cast<double>(units) * ulp; });
  return values;
}

Tensor share(Session& session, Party owner, const Array& values) {
  return session.share(values, {.owner = owner, .bounds = {-bound, bound}, .fraction_bits = bits});
}

template <class T>
Trial products(Session& session, const std::vector<T>& x, const std::vector<T>& y,
               double tolerance) {
  std::vector<double> expected(x.size());
  std::ranges::transform(x, y, expected.begin(), std::multiplies());
  const Tensor left = share(session, 0, x);
  return {left * share(session, 1, y), std::move(expected), tolerance};
}

Trial integer_products(Session& session, std::int64_t size) {
  return products(session, draw_integers(size, -bound, bound), draw_integers(size, -bound, bound),
                  0);
}

Trial real_products(Session& session, std::int64_t size) {
  return products(session, draw_reals(size), draw_reals(size), ulp);
}

Trial mean_squared_error(Session& session, std::int64_t size) {
  const std::vector<double> x = draw_reals(size);
  const std::vector<double> y = draw_reals(size);
  long double total = 0;
  for (std::size_t i = 0; i < x.size(); ++i) total += (x[i] - y[i]) * (x[i] - y[i]);
  const Tensor left = share(session, 0, x);
  return {mean(square(left - share(session, 1, y))), {static_cast<double>(total / size)}, 2 * ulp};
}

Trial matrix_product(Session& session, std::int64_t size) {
  const std::vector<double> x = draw_reals(size * size);
  const std::vector<double> y = draw_reals(size * size);
  const auto n = static_cast<std::size_t>(size);
  std::vector<double> expected(n * n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t j = 0; j < n; ++j) expected[i * n + j] += x[i * n + k] * y[k * n + j];
    }
  }
  const Tensor left = share(session, 0, {{size, size}, x});
  return {matmul(left, share(session, 1, {{size, size}, y})), std::move(expected), ulp};
}

// The factors are 1 or -1, so that no length of chain overflows.
Trial product_chain(Session& session, std::int64_t size) {
  std::vector<std::int64_t> signs = draw_integers(size + 1, 0, 1);
  double expected = 1;
  for (std::int64_t& sign : signs) {
    sign = 2 * sign - 1;
    expected *= static_cast<double>(sign);
  }
  const Tensor factors = session.share(signs, {.bounds = {-1, 1}, .fraction_bits = bits});
  Tensor product = slice(factors, {.stop = 1});
  for (std::int64_t i = 1; i <= size; ++i) {
    product = product * slice(factors, {.start = i, .stop = i + 1});
  }
  return {product, {expected}, 0};
}

// Integers with no declared bounds have all 64 bits compared; reals would need one fewer.
Trial rectified(Session& session, std::int64_t size) {
  const std::vector<std::int64_t> x = draw_integers(size, -bound, bound);
  std::vector<double> expected(x.size());
  std::ranges::transform(x, expected.begin(),
                         [](std::int64_t value) { return value < 0 ? 0 : value; });
  return {relu(session.share(x, {.owner = 0, .fraction_bits = bits})), std::move(expected), 0};
}

Trial real_function(Session& session, std::int64_t size, const Bounds& range,
                    Tensor (*secure)(const Tensor&, const NameOptions&), double (*exact)(double)) {
  const std::vector<double> x = draw_reals(size, range);
  std::vector<double> expected(x.size());
  std::ranges::transform(x, expected.begin(), exact);
  return {secure(session.share(x, {.owner = 0, .bounds = range, .fraction_bits = bits}), {}),
          std::move(expected), 3 * ulp};
}

Trial exponentials(Session& session, std::int64_t size) {
  return real_function(session, size, {-5, 5}, exp, [](double x) { return std::exp(x); });
}

Trial reciprocals(Session& session, std::int64_t size) {
  return real_function(session, size, {0.1, 100}, reciprocal, [](double x) { return 1 / x; });
}

Trial sigmoids(Session& session, std::int64_t size) {
  return real_function(session, size, {-bound, bound}, sigmoid,
                       [](double x) { return 1 / (1 + std::exp(-x)); });
}

Trial sorted_keys(Session& session, std::int64_t size) {
  using Limits = std::numeric_limits<std::int64_t>;
  const std::vector<std::int64_t> keys = draw_integers(size, Limits::min(), Limits::max());
  std::vector<double> expected(keys.begin(), keys.end());
  std::ranges::sort(expected);
  return {sort(session.share(keys, {.owner = 0, .fraction_bits = bits})), std::move(expected), 0};
}

// Customers 0 to N - 1 are on the left and the next N from N / 2 on the right, each in random
// order.
Trial joined_tables(Session& session, std::int64_t size) {
  std::mt19937_64 generator(std::random_device{}());
  const auto share_customers = [&](Party owner, std::vector<std::int64_t>& ids,
                                   std::int64_t first) {
    std::iota(ids.begin(), ids.end(), first);
    std::ranges::shuffle(ids, generator);
    std::vector<std::string> texts(ids.size());
    std::ranges::transform(ids, texts.begin(),
                           [](std::int64_t id) { return "customer-" + std::to_string(id); });
    return session.share(text_keys(texts), {.owner = owner, .bounds = text_key_bounds()});
  };
  std::vector<std::int64_t> left_ids(size);
  std::vector<std::int64_t> right_ids(size);
  const Tensor left_keys = share_customers(0, left_ids, 0);
  const Tensor right_keys = share_customers(1, right_ids, size / 2);
  const std::vector<double> left = draw_reals(size);
  const std::vector<double> right = draw_reals(size);

  std::vector<double> by_id(2 * size);
  for (std::int64_t row = 0; row < size; ++row) by_id[right_ids[row]] = right[row];
  std::vector<double> expected(2 * size);
  for (std::int64_t row = 0; row < size; ++row) {
    if (left_ids[row] < size / 2) continue;
    expected[row] = left[row];
    expected[size + row] = by_id[left_ids[row]];
  }
  const MaskedRows joined = join_rows(left_keys, right_keys, share(session, 1, right));
  return {concat({where(joined.present, share(session, 0, left), 0), joined.rows}),
          std::move(expected), 0};
}

constexpr auto table = std::to_array<Workload>({
    {"mul_int", "N integer products", 1'000'000, 25'000'000, integer_products},
    {"mul", "N fixed-point products", 1'000'000, 25'000'000, real_products},
    {"mse", "mean(square(x - y)) over N values", 1'000'000, 25'000'000, mean_squared_error},
    {"matmul", "the product of two N x N matrices", 512, 2048, matrix_product},
    {"chain", "N dependent integer products", 1000, 100'000, product_chain},
    {"relu", "max(x, 0) of N integers with no declared bounds", 1'000'000, 25'000'000, rectified},
    {"exp", "e^x of N values from -5 to 5", 100'000, 25'000'000, exponentials},
    {"reciprocal", "1 / x of N values from 0.1 to 100", 100'000, 2'000'000, reciprocals},
    {"sigmoid", "the sigmoid of N values", 100'000, 2'000'000, sigmoids},
    {"sort", "N integers, uniform over 64 bits, in order", 100'000, 2'000'000, sorted_keys},
    {"join", "two tables of N rows on text keys, half in common", 100'000, 1'000'000,
     joined_tables},
    {"mlp", "a training step of a 784-128-128-10 network on N images", 128, 10'000, mlp_step},
    {"lenet", "a training step of LeNet on N images", 128, 2048, lenet_step},
    {"aggregate", "a round on daemons of N contributions of 100 integers", 100'000, 1'000'000,
     nullptr, measure_aggregate},
});

}  // namespace

std::span<const Workload> workloads() { return table; }

}  // namespace mpc::bench
