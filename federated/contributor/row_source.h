#pragma once

#include <cstdint>
#include <memory>

#include "federated/stages/markers.h"

namespace mpc::federated {

/// One holder's rows for one input, from values, text or a file, of which it holds only a block.
class RowSource {
 public:
  /// Both must outlive it. Throws InputError if `data` has nothing for the input. If it `clips`, a
  /// number outside the input's bounds is moved to them, and not refused.
  RowSource(const DataInput& input, const ContributorData& data, bool clips = false);
  RowSource(RowSource&&) noexcept;
  ~RowSource();

  /// The next rows, as many as the input has or fewer at the end, checked against its type. No
  /// error holds a value.
  Array next();
  bool has_clipped() const { return has_clipped_; }

  class Reader;

 private:
  const DataInput* input_;
  /// What the values must be as they are read.
  Type accepted_;
  std::unique_ptr<Reader> reader_;
  bool has_clipped_ = false;
};

/// Throws InputError if a contributor's CSV file would be read by the positions of its columns.
void require_named_columns(const DataInput& input, const ContributorData& data);

/// Throws an Error if `data` lacks the input's file or columns, and never for what its rows hold.
void require_columns(const DataInput& input, const ContributorData& data);

/// How many rows `data` has for an input whose dictionary may be missing. Throws an Error if it has
/// none that could fit.
std::int64_t count_rows(const DataInput& input, const ContributorData& data);

}  // namespace mpc::federated
