#include "mpc/ops/precise/error_function.h"

#include <array>
#include <vector>

#include "mpc/graph/intervals.h"

namespace mpc {
namespace {

// From scripts/fit_erf.py, which says what they are.
constexpr std::array<std::array<double, 7>, 6> erf_factors{{
    {0x1.7844c3dda9c7dp-2, -0x1.40d10deb2cbb5p-2, 0x1.7123825ee5d13p-3, -0x1.bc8df099c3ec0p-4,
     0x1.08710b0fad087p-4, -0x1.2691f5483f3e7p-5, 0x1.062aa99f8e411p-6},
    {-0x1.ae4f940e46340p-7, 0x1.d76cfee70cf42p-7, -0x1.f2ac3c26c2c08p-8, 0x1.fc63b26a33469p-9,
     -0x1.f1713b8f55484p-10, 0x1.ca141c85ce6d0p-11, -0x1.6096c8ef9e827p-12},
    {0x1.7dd2c8a3f7b71p-14, -0x1.442aa94e59136p-14, 0x1.097a443104118p-15, -0x1.a39ce3b0d601ap-17,
     0x1.3fdd07ad2a725p-18, -0x1.d24f23ee5a0e6p-20, 0x1.2a36e3dfe9db1p-21},
    {-0x1.d1414bdc31cc9p-24, 0x1.36e57de5e2e86p-24, -0x1.92957ca8b1fbfp-26, 0x1.f96f343a81a21p-28,
     -0x1.33b75ef4ab924p-29, 0x1.69f9cf851e593p-31, -0x1.829010e50391dp-33},
    {0x1.d325c902be445p-36, -0x1.fb798aa9703fbp-37, 0x1.0c45e7c721acdp-38, -0x1.1437a59b3d6b4p-40,
     0x1.1512fae396a5fp-42, -0x1.0e47c631a4c0ap-44, 0x1.e9ceb6ea87ef3p-47},
    {-0x1.e18674c82b6abp-50, 0x1.b5c3e9c9f01c5p-51, -0x1.84c86e0715c8fp-53, 0x1.51750fe15ff51p-55,
     -0x1.1e66313d7b3e7p-57, 0x1.db89cd71fc7d2p-60, -0x1.825a1cfc49fd5p-62},
}};

constexpr double turns_for_one = 11.0 / 128;
constexpr std::array<double, 21> erf_amplitudes{
    0x1.2f0946afc186ep-1,  0x1.e7085551de1dcp-3,  0x1.c30b5162edfd0p-4,  0x1.962ed74b3f528p-5,
    0x1.513e04d8360c8p-6,  0x1.f83553126db55p-8,  0x1.4f190093bc8c2p-9,  0x1.890341a2ddc43p-11,
    0x1.94bc061cbf119p-13, 0x1.6cc4d465c0ab7p-15, 0x1.1f064b102a1a4p-17, 0x1.89ae1d4ff8f0ep-20,
    0x1.d5fbf8ab8da78p-23, 0x1.e7da85348efdap-26, 0x1.b7f3eccfef33cp-29, 0x1.587742585111cp-32,
    0x1.d4104fdc16be1p-36, 0x1.13d24cc63e0cdp-39, 0x1.19d8b404c7ca4p-43, 0x1.f340d0abf7abap-48,
    0x1.7f27d0f0ed1a1p-52};

// The first `count` Chebyshev polynomials of w, by T_(m + n) = 2 T_m T_n - T_(m - n).
std::vector<Expr> chebyshev(Expr w, std::size_t count) {
  std::vector<Expr> all{w.number(1).settle(precise), w};
  for (std::size_t k = 2; k < count; ++k)
    all.push_back((2 * (all[k / 2] * all[(k + 1) / 2]) - all[k % 2]).assume(within(1)).settle());
  return all;
}

}  // namespace

Expr error_function(Expr x) {
  const Expr w = ((x * x).scale(1, 18, precise) - 1).assume(within(1)).settle();
  const std::vector<Expr> near = chebyshev(w, erf_factors[0].size() + 1);
  const std::vector<Expr> far = chebyshev(near.back(), erf_factors.size());
  Expr total = x.number(0);
  for (std::size_t j = 0; j < far.size(); ++j) {
    Expr row = x.number(0);
    for (std::size_t i = 0; i < erf_factors[j].size(); ++i) row = row + erf_factors[j][i] * near[i];
    total = total + (j == 0 ? row : row * far[j]);
  }
  return (x * total.assume({0, 1.2})).assume(within(1));
}

Expr quick_error_function(Expr x, double factor) {
  return {x.plan(), x.plan().smooth_step(x, turns_for_one * factor, erf_amplitudes)};
}

}  // namespace mpc
