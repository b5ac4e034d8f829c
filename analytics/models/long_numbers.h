#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "mpc/io/columns/block_float.h"
#include "tercet/ops.h"

// Arithmetic with more digits than a share has. A word is a real with `fine_bits` that is
// `bounded_by_construction`, so it holds its value modulo 2^24, and is right if that is below 2^22.
// Products of words are formed in the 128-bit ring and rounded once, after any shift.
namespace mpc::analytics {

/// A value of size 1 is held times 2^word_shift, which gives it 60 bits and some room to grow.
inline constexpr int word_shift = 20;

/// x * 2^shift.
Tensor shifted(const Tensor& x, int shift);

/// `DisclosureLog::store` for several in one run, each with its own fraction bits.
std::vector<Tensor> store_all(DisclosureLog& disclosure_log, const std::string& name,
                              const std::vector<Tensor>& values);

/// The 108-bit number high + low * 2^-low_word_shift. The low word is worth a few ulps of the high.
struct Long {
  Tensor high;
  Tensor low;

  friend Long operator+(const Long& x, const Long& y) { return {x.high + y.high, x.low + y.low}; }
  friend Long operator-(const Long& x, const Long& y) { return {x.high - y.high, x.low - y.low}; }
};
Long store(DisclosureLog& disclosure_log, const std::string& name, const Long& x);

/// The numbers in a matrix whose columns are high and low words in turn, and the way back.
Long long_rows(const Tensor& words);
Tensor interleaved(const Long& x);

/// The word of x * 2^shift.
Tensor word_of(const Long& x, int shift);
/// The reverse, given a function from the shift to the word.
Long long_of(const std::function<Tensor(int)>& word);
Long shifted(const Long& x, int shift);

/// Matrix products times 2^shift, within a few ulps.
Tensor product_word(const Tensor& x, const Tensor& y, int shift);
Tensor product_word(const Tensor& x, const Long& y, int shift);
Long product(const Tensor& x, const Long& y, int shift);
Long product(const Long& x, const Long& y, int shift);

/// The sum of the squares of each row of words, times 2^shift.
Tensor row_squares(const Tensor& x, int shift);

/// Ends in RangeError unless x * 2^shift fits a word with a bit to spare.
void require_room(DisclosureLog& disclosure_log, const Tensor& x, int shift);

/// The word `fine` of a value, clipped to +-2^word_shift. `rough` is the value over 2^shift.
Tensor saturated(const Tensor& fine, const Tensor& rough, int shift);

/// `yes` where the bit is set and `no` elsewhere. The one that is not chosen may have wrapped.
Tensor choose(const Tensor& bit, const Tensor& yes, const Tensor& no);

/// Multiplies each column of a matrix by a secret power of two of its own. It opens nothing.
class ColumnShifts {
 public:
  /// One integer for each column.
  explicit ColumnShifts(const Tensor& shifts);

  Long operator()(const Long& x) const;
  Long operator()(const Tensor& x) const;
  /// Only the high word of the result, for less.
  Tensor word(const Long& x) const;

 private:
  std::function<Tensor(int)> words_of(const Tensor& words) const;

  /// [columns, possible shifts]: 1 at each column's shift, as an integer and as an ulp.
  Tensor chosen_;
  Tensor ulps_;
};

}  // namespace mpc::analytics
