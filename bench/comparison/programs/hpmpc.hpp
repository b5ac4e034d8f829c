// The workloads for HPMPC, whose main.cpp is compiled with `-I. -include` this file and
// FUNCTION_IDENTIFIER=400, which picks none of its own programs.
//
// The environment names the workload. Party 0 reads the file `inputs` and writes `result`, both of
// 64-bit integers, and each party writes its times and traffic as JSON.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

// The ripple-carry adder sends least, and on loopback is faster than the default.
#define BANDWIDTH_OPTIMIZED 1
#define ONLINE_OPTIMIZED 0

// HPMPC's headers depend on this order.
// clang-format off
#include "config.h"
#include "core/init.hpp"
#include "datatypes/Additive_Share.hpp"
#include "programs/functions/GEMM.hpp"
#include "programs/functions/Relu.hpp"
// clang-format on

#define FUNCTION compare::run
#define RESULTTYPE DATATYPE

static_assert(PROTOCOL == 5 && BITLENGTH == 64 && FRACTIONAL == 16 && USE_SSL == 1 && PRE == 0 &&
                  PROCESS_NUM == 1,
              "build with PROTOCOL=5 BITLENGTH=64 FRACTIONAL=16 USE_SSL=1");

namespace compare {

using Words = std::vector<std::int64_t>;

constexpr int lanes = DATTYPE / BITLENGTH;

inline std::string setting(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(std::string(name) + " is not set");
  return value;
}

// HPMPC reads its first port from this variable once main has begun.
inline const int port = base_port = std::stoi(setting("COMPARE_PORT"));

// HPMPC calls the program twice: first to count its messages, and then live.
inline std::uint64_t bytes_of_a_run = 0;
inline std::uint64_t bytes_counted() { return (total_send[0] + total_send[1]) * sizeof(DATATYPE); }

inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Share>
class Workloads {
 public:
  Words run(const std::string& name) {
    if (name == "mul_int") return integer_products();
    if (name == "mul") return real_products();
    if (name == "mse") return squared_error();
    if (name == "matmul") return matrix_product();
    if (name == "chain") return product_chain();
    if (name == "relu") return rectified();
    throw std::runtime_error("there is no workload " + name);
  }

 private:
  using Secret = Additive_Share<DATATYPE, Share>;
  using Secrets = std::vector<Secret>;

  Words integer_products() {
    const Secrets x = share(read(size_));
    const Secrets y = share(read(size_));
    Secrets z(x.size());
    time([&] {
      for (std::size_t i = 0; i < z.size(); ++i) z[i] = x[i].prepare_mult(y[i]);
      Share::communicate();
      for (Secret& each : z) each.complete_mult_without_trunc();
    });
    return reveal(z, size_);
  }

  Words real_products() {
    const Secrets x = share(read(size_));
    const Secrets y = share(read(size_));
    Secrets z(x.size());
    time([&] {
      for (std::size_t i = 0; i < z.size(); ++i) {
        z[i] = x[i].prepare_dot(y[i]);
        z[i].mask_and_send_dot();
      }
      Share::communicate();
      for (Secret& each : z) each.complete_mult();
    });
    return reveal(z, size_);
  }

  // Truncating so large a sum would fail about once in a hundred times.
  Words squared_error() {
    const Secrets x = share(read(size_));
    const Secrets y = share(read(size_));
    Secret total;
    time([&] {
      Secret sum(0);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Secret difference = x[i] - y[i];
        sum += difference.prepare_dot(difference);
      }
      sum.mask_and_send_dot_without_trunc();
      Share::communicate();
      sum.complete_mult_without_trunc();
      total = sum;
    });
    const Words sums = reveal({total}, lanes);
    return {std::reduce(sums.begin(), sums.end()) >> FRACTIONAL};
  }

  // Each lane multiplies the whole left matrix by its own columns of the right one, which GEMM
  // takes transposed.
  Words matrix_product() {
    const int n = size_;
    const int groups = (n + lanes - 1) / lanes;
    Secrets left = share(in_every_lane(read(n * n)));
    const Words rows = read(n * n);
    Words columns(groups * n * lanes);
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j) {
        columns[(j / lanes * n + k) * lanes + j % lanes] = rows[k * n + j];
      }
    }
    Secrets right = share(columns);
    Secrets product;
    time([&] {
      product.assign(n * groups, Secret(0));
      prepare_GEMM(left.data(), right.data(), product.data(), n, groups, n, false);
      Share::communicate();
      complete_GEMM(product.data(), n, groups);
    });
    const Words padded = reveal(product, product.size() * lanes);
    Words result(n * n);
    for (int i = 0; i < n * n; ++i) result[i] = padded[i / n * groups * lanes + i % n];
    return result;
  }

  Words product_chain() {
    const Secrets factors = share(in_every_lane(read(size_ + 1)));
    Secret product;
    time([&] {
      product = factors[0];
      for (int i = 1; i <= size_; ++i) {
        product = product.prepare_mult(factors[i]);
        Share::communicate();
        product.complete_mult_without_trunc();
      }
    });
    return reveal({product}, 1);
  }

  Words rectified() {
    const Secrets x = share(read(size_));
    Secrets y(x.size());
    time([&] { RELU(x.data(), x.data() + x.size(), y.data()); });
    return reveal(y, size_);
  }

  Words read(std::size_t count) {
    Words words(count);
    if (PARTY == 0) inputs_.read(reinterpret_cast<char*>(words.data()), count * sizeof(words[0]));
    return words;
  }

  static Words in_every_lane(const Words& words) {
    Words copies;
    for (const std::int64_t word : words) copies.insert(copies.end(), lanes, word);
    return copies;
  }

  static Secrets share(Words words) {
    Secrets secrets((words.size() + lanes - 1) / lanes);
    words.resize(secrets.size() * lanes);
    for (std::size_t i = 0; i < secrets.size(); ++i) {
      DATATYPE value;
      std::memcpy(&value, &words[i * lanes], sizeof(value));
      secrets[i].template prepare_receive_from<P_0>(value);
    }
    Share::communicate();
    for (Secret& secret : secrets) secret.template complete_receive_from<P_0>();
    return secrets;
  }

  static Words reveal(const Secrets& secrets, std::size_t count) {
    for (const Secret& secret : secrets) secret.prepare_reveal_to_all();
    Share::communicate();
    Words words(secrets.size() * lanes);
    for (std::size_t i = 0; i < secrets.size(); ++i) {
      const DATATYPE value = secrets[i].complete_reveal_to_all();
      std::memcpy(&words[i * lanes], &value, sizeof(value));
    }
    words.resize(count);
    return words;
  }

  // Party 2 hears from 1, then 0 from 2, and then both from 0, which would otherwise run ahead.
  static void wait_for_all() {
    Secret token;
    token.template prepare_receive_from<P_1>(SET_ALL_ZERO());
    Share::communicate();
    token.template complete_receive_from<P_1>();
    reveal({token}, 1);
    reveal({token}, 1);
  }

  // The first run warms up.
  template <class Work>
  void time(const Work& work) {
    std::string runs;
    for (int run = 0; run <= std::stoi(setting("COMPARE_RUNS")); ++run) {
      wait_for_all();
      const std::uint64_t before = bytes_counted();
      const double start = now();
      work();
      const double end = now();
      if (current_phase == PHASE_INIT) bytes_of_a_run = bytes_counted() - before;
      runs += (run == 0 ? "[" : ", [") + std::to_string(start) + ", " + std::to_string(end) + "]";
    }
    wait_for_all();
    std::ofstream("report" + std::to_string(PARTY))
        << R"({"runs": [)" << runs << R"(], "bytes": )" << bytes_of_a_run << R"(, "settings": ")"
        << "DATTYPE=" << DATTYPE << " SEND_BUFFER=" << SEND_BUFFER << " RECV_BUFFER=" << RECV_BUFFER
        << R"("})";
  }

  int size_ = std::stoi(setting("COMPARE_SIZE"));
  std::ifstream inputs_{"inputs", std::ios::binary};
};

template <class Share>
void run(DATATYPE* /*unused*/) {
  const Words result = Workloads<Share>().run(setting("COMPARE_WORKLOAD"));
  if (PARTY != 0) return;
  std::ofstream("result", std::ios::binary)
      .write(reinterpret_cast<const char*>(result.data()), result.size() * sizeof(result[0]));
}

}  // namespace compare
