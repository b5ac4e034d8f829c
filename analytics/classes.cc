#include "analytics/classes.h"

#include <fmt/format.h>

#include <exception>
#include <string_view>

#include "analytics/phrases.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

// Stands for "no further class".
constexpr std::int64_t beyond = largest_class + 1;

// Each owner reads its part of the label, and refuses a value that is not whole or not in `bounds`.
Tensor feed_label(Ledger& ledger, const Matching& matching, const std::string& label,
                  const Bounds& bounds) {
  ledger.note_public(whole_label_fact);
  return matching.combine([&](const Part& part) -> std::optional<Tensor> {
    if (!has_column(part, label)) return std::nullopt;
    return feed_part(
        ledger.session(), part, "label", {part.table.rows, 1},
        {.bounds = bounds, .kind = Kind::integer},
        {.columns = {label}, .dictionaries = {categories_in(matching.layout(), label)}});
  });
}

std::string advice_for(const ClassRule& rule) {
  if (rule.most == 2) {
    return "--model logistic needs a label of two whole numbers, such as 0 and 1, or of two words, "
           "and --model mlp takes more classes or a quantity";
  }
  return fmt::format(
      "classes are at most {} different whole numbers or words, and --task regress takes a "
      "quantity",
      rule.most);
}

// The reader's advice is about declaring inputs, so `rule` takes its place. The text of a job's
// error goes to others, so there the owner's own error, which names the row, is only nested in it.
[[noreturn]] void refuse_cell(const Ledger& ledger, const InputError& error,
                              const std::string& label, std::string_view rule) {
  if (ledger.in_job()) {
    std::throw_with_nested(
        InputError(fmt::format("the label '{}' has a value that is no class; {}", label, rule)));
  }
  std::string message = error.what();
  message = message.substr(0, message.rfind("; correct it, or"));
  constexpr std::string_view not_binary = "is outside its bounds [0, 1]";
  if (message.ends_with(not_binary)) {
    message.resize(message.size() - not_binary.size());
    message += "is neither 0 nor 1, and the label has more than two classes";
  }
  throw InputError(fmt::format("{}; {}", message, rule));
}

// The distinct values in ascending order, or none if there are more than `most`. Each is the least
// label above the one before. They stay secret until all are found, since the lowest few values of
// a quantity would be single rows' data.
std::optional<std::vector<std::int64_t>> distinct_values(Ledger& ledger, const Tensor& labels,
                                                         std::size_t most) {
  const std::string more_output = class_count_output(most);
  const Tensor latest = ledger.keep("classes/least", min(labels));
  const Tensor next = min(where(labels > clip(latest, -beyond, beyond), labels, beyond));
  const auto advance = ledger.routine(Program("classes/next")
                                          .update(latest, next)
                                          .reveal(more_output, next < beyond, to_everyone()));

  std::vector<Tensor> found;
  for (bool more = true; more; more = advance().at(more_output).item() != 0) {
    if (found.size() == most) return std::nullopt;
    found.push_back(ledger.keep("classes/found", reshape(latest, {1})));
  }
  // The only value of a constant label is every row's value.
  if (found.size() == 1) return std::vector<std::int64_t>{};
  return ledger.run(Program("classes").reveal(classes_output, concat(found), to_everyone()))
      .at(classes_output)
      .integers();
}

}  // namespace

std::optional<Tensor> feed_labels(Ledger& ledger, const Matching& matching,
                                  const std::string& label, const ClassRule& rule) {
  if (rule.most == 0) return std::nullopt;
  try {
    return feed_label(ledger, matching, label, {-largest_class, largest_class});
  } catch (const InputError& error) {
    // A cell that is no number at all is refused when the label is read as a quantity.
    if (rule.may_be_quantity) return std::nullopt;
    refuse_cell(ledger, error, label, advice_for(rule));
  }
}

std::optional<Classes> find_classes(Ledger& ledger, const Matching& matching,
                                    const std::string& label, const ClassRule& rule,
                                    const Tensor& labels) {
  if (const auto values = distinct_values(ledger, labels, rule.most)) {
    if (!values->empty()) return Classes{*values, labels};
    throw InputError(
        fmt::format("the label '{}' is the same in every row, so there is nothing to learn; add "
                    "rows of another "
                    "class, or choose another column",
                    label));
  }
  if (rule.may_be_quantity) return std::nullopt;
  // Some number is then neither 0 nor 1, and its owner can say where. In a job that would tell the
  // others whose it is.
  if (rule.most == 2 && !ledger.in_job() && categories_in(matching.layout(), label).empty()) {
    try {
      feed_label(ledger, matching, label, {0, 1});
    } catch (const InputError& error) {
      refuse_cell(ledger, error, label, advice_for(rule));
    }
  }
  throw InputError(fmt::format("the label '{}' has more than {} different values; {}", label,
                               rule.most, advice_for(rule)));
}

Tensor class_targets(const Classes& classes) {
  if (classes.values.size() == 2) return classes.labels == classes.values.back();
  return classes.labels == constant(classes.values);
}

}  // namespace mpc::analytics
