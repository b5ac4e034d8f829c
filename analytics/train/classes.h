#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/people.h"
#include "analytics/models/model.h"

namespace mpc::analytics {

/// The most classes that a label may have, and the most at which it is taken for classes unasked.
inline constexpr std::size_t max_classes = 100;
inline constexpr std::size_t max_guessed_classes = 20;
/// Declaring a limit halves the cost of comparing labels.
inline constexpr std::int64_t largest_class = 1'000'000'000;

/// A label of whole numbers, each of which names a class.
struct Classes {
  /// At least two, in ascending order, and so with any `other_class` last. They are public.
  std::vector<std::int64_t> values;
  /// [rows, 1], secret integers.
  Tensor labels;
};

/// How a label is read.
struct ClassRule {
  /// 0 if it is a quantity.
  std::size_t most = 0;
  /// Whether a label that is no such classes is taken for a quantity, and not refused.
  bool may_be_quantity = false;
};

/// A label of numbers, or of the categories in a given dictionary.
struct Label {
  /// Its one column.
  Table table;
  Categories dictionary;
  ClassRule rule;
};

/// [places, 1], for `find_classes`; none for a quantity. The owner of a file may check that its
/// labels are whole. If one is not and the rule needs classes, it throws InputError, which names
/// the file and row, except in a job.
std::optional<Tensor> share_labels(DisclosureLog& disclosure_log, const Label& label);

/// The classes among some rows of those `labels`. Unless they are just 0 and 1, those that are not
/// common are merged into `other_class`. If there are too many, or one is not whole, it opens only
/// that, and returns none or throws likewise.
std::optional<Classes> find_classes(DisclosureLog& disclosure_log, const Label& label,
                                    const Tensor& labels, const People& people);

/// The classes of a label of text, given what `TextColumn::open` found.
Classes classes_of(DisclosureLog& disclosure_log, const Column& label, const ClassRule& rule,
                   const Tensor& bits);

/// What a network is trained towards, as bits: for two classes [rows, 1], set for the larger, and
/// otherwise [rows, classes].
Tensor class_targets(const Classes& classes);

}  // namespace mpc::analytics
