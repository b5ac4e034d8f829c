#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/matching.h"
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

/// The label of each row of the joint table, as [rows, 1] integers; a category is its position. Of
/// a label that is not whole it returns none if the rule allows. Otherwise it throws InputError,
/// which names the file and row, except in a job.
std::optional<Tensor> feed_labels(DisclosureLog& disclosure_log, const Matching& matching,
                                  const std::string& label, const ClassRule& rule);

/// The classes among some of those `labels`. Unless they are just 0 and 1, those that are not
/// common are merged into `other_class`. If there are too many, it opens only that, and returns
/// none or throws likewise.
std::optional<Classes> find_classes(DisclosureLog& disclosure_log, const Matching& matching,
                                    const std::string& label, const ClassRule& rule,
                                    const Tensor& labels, const People& people);

/// The same, for labels that are of no owner's file.
std::optional<Classes> find_classes(DisclosureLog& disclosure_log, const std::string& label,
                                    const ClassRule& rule, const Tensor& labels,
                                    const People& people);
/// Throws the InputError for a label that has a value which is no class.
[[noreturn]] void refuse_fraction(const std::string& label, const ClassRule& rule);

/// [rows, 1]: the position of the bit that is set in each row.
Tensor positions_of(DisclosureLog& disclosure_log, const Tensor& bits);
/// The classes of a label of text, given what `TextColumn::open` found.
Classes classes_of(DisclosureLog& disclosure_log, const Column& label, const ClassRule& rule,
                   const Tensor& bits);

/// What a network is trained towards, as bits: for two classes [rows, 1], set for the larger, and
/// otherwise [rows, classes].
Tensor class_targets(const Classes& classes);

}  // namespace mpc::analytics
