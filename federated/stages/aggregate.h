#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "tercet/array.h"
#include "tercet/tensor.h"

namespace mpc::federated {

/// What one contribution to one total may be. It travels as words: its values in ulps. Precise
/// reals travel as fixed point with 16 fraction bits, followed by what that has rounded away.
struct Aggregate {
  /// For messages.
  std::string name;
  /// Secret, and with bounds.
  Type type;
  bool one_hot = false;
  /// Or 0 for none.
  double clip_norm = 0;

  bool is_precise() const { return type.fraction_bits == precise; }
  /// The fraction bits of its words.
  int bits() const { return is_precise() ? usual_fraction_bits : type.fraction_bits; }
  /// How many words it has.
  std::int64_t size() const { return type.shape.size() * (is_precise() ? 2 : 1); }
  /// The least and the greatest word, those of rests aside.
  Bounds words() const;
  /// Throws InputError or LimitError unless it can be checked on shares.
  void require_sound() const;

  /// A contributor's words, clipped. Throws InputError, which holds no value, if they would be
  /// dropped.
  void encode(const Array& values, std::span<std::int64_t> into) const;
  /// For each row of `rows`, which may hold any words at all, how many checks it fails. If it
  /// `may_be_neutral`, a one-hot value may be all zeros.
  Tensor faults(const Tensor& rows, bool may_be_neutral) const;
  /// The value of a `total` of the words of so many contributors, which lies `within` those bounds.
  Tensor decode(const Tensor& total, const Bounds& within, std::int64_t contributors) const;

  /// The scale of each party's noise, at which any two parties' together cost at most `rho`.
  std::int64_t noise_scale(double rho) const;
};

}  // namespace mpc::federated
