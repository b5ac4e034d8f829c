#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/layout.h"
#include "analytics/ledger.h"

namespace mpc::analytics {

/// The most classes that a label may have, and the most at which it is taken for classes unasked.
inline constexpr std::size_t max_classes = 100;
inline constexpr std::size_t max_guessed_classes = 20;

/// A label of whole numbers, each of which names a class.
struct Classes {
  /// At least two, in ascending order. They are public.
  std::vector<std::int64_t> values;
  /// [rows, 1], secret integers.
  Tensor labels;
};

/// The classes in a label of at most `most`. For any other label it throws InputError, which names
/// the file and row if one owner can tell, except in a job.
Classes require_classes(Ledger& ledger, const Layout& layout, const std::string& label,
                        std::size_t most);

/// The same for at most `max_guessed_classes`; but of any other label it returns none, and opens
/// only that.
std::optional<Classes> guess_classes(Ledger& ledger, const Layout& layout,
                                     const std::string& label);

/// What a network is trained towards, as bits: for two classes [rows, 1], set for the larger, and
/// otherwise [rows, classes].
Tensor class_targets(const Classes& classes);

}  // namespace mpc::analytics
