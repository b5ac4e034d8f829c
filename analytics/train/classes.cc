#include "analytics/train/classes.h"

#include <fmt/format.h>

#include <exception>
#include <numeric>
#include <string_view>

#include "analytics/disclosures.h"
#include "analytics/joint/table_inputs.h"
#include "tables/plan/cells.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/statistics.h"

namespace mpc::analytics {
namespace {

static_assert(other_class > largest_class);

// Each owner reads its part of the label, and refuses a value that is not whole or not in `bounds`.
// A category is its position.
Tensor whole_labels(const tables::OwnersColumns& column, const Categories& dictionary,
                    const Bounds& bounds, ColumnForm form = ColumnForm::values) {
  return column.gather([&](const tables::OwnersTable& file, const std::vector<std::string>& own) {
    return file.share("label", {file.rows(), 1}, {.bounds = bounds, .kind = Kind::integer},
                      {.columns = own, .form = form, .dictionaries = {dictionary}});
  });
}

// A row that a join drops must not make a quantity of a label, so there the owner only marks the
// labels that are no class.
bool is_marked(const Label& label) {
  return label.rule.may_be_quantity && label.dictionary.empty() && label.table.rows()->kept;
}

// [rows, 1]: the position of the bit that is set in each row.
Tensor positions_of(DisclosureLog& disclosure_log, const Tensor& bits) {
  std::vector<std::int64_t> positions(bits.shape()[1]);
  std::iota(positions.begin(), positions.end(), 0);
  return disclosure_log.keep("classes",
                             matmul(to_integer(bits), reshape(constant(positions), {-1, 1})));
}

std::string advice_for(const ClassRule& rule) {
  if (rule.most == 2) {
    return "`model` logistic needs a label of two whole numbers, such as 0 and 1, or of two words, "
           "and `model` mlp takes more classes or a quantity";
  }
  return fmt::format(
      "classes are at most {} different whole numbers or words, and `task` regress takes a "
      "quantity",
      rule.most);
}

InputError no_class(const std::string& label, std::string_view rule) {
  return InputError(fmt::format("the label '{}' has a value that is no class; {}", label, rule));
}

// The reader's advice is about declaring inputs, so `rule` takes its place. The text of a job's
// error goes to others, so there the owner's own error, which names the row, is only nested in it.
[[noreturn]] void refuse_cell(const DisclosureLog& disclosure_log, const InputError& error,
                              const std::string& label, std::string_view rule) {
  if (disclosure_log.in_job()) std::throw_with_nested(no_class(label, rule));
  std::string message = error.what();
  message = message.substr(0, message.rfind("; correct it, or"));
  constexpr std::string_view not_binary = "is outside its bounds [0, 1]";
  if (message.ends_with(not_binary)) {
    message.resize(message.size() - not_binary.size());
    message += "is neither 0 nor 1, and the label has more than two classes";
  }
  throw InputError(fmt::format("{}; {}", message, rule));
}

[[noreturn]] void refuse_constant(const std::string& label) {
  throw InputError(
      fmt::format("the label '{}' is the same in every row, so there is nothing to learn; add rows "
                  "of another class, or choose another column",
                  label));
}

[[noreturn]] void refuse_rare(const std::string& label) {
  throw InputError(fmt::format(
      "too few people share any one class of the label '{}' for it to be opened; add rows, write "
      "two classes as 0 and 1, or fit a quantity with `model` linear or `task` regress",
      label));
}

// As `other_class` it would come last, even if it is the smaller, and turn every coefficient's
// sign.
[[noreturn]] void refuse_rare_of_two(const std::string& label) {
  throw InputError(
      fmt::format("too few people have one class of the label '{}' for it to be opened; write the "
                  "label as 0 and 1",
                  label));
}

[[noreturn]] void refuse_many(const std::string& label, const ClassRule& rule) {
  throw InputError(fmt::format("the label '{}' has more than {} different values; {}", label,
                               rule.most, advice_for(rule)));
}

// None if there are more than `most`. Nothing else is opened then, since the values of a quantity
// are single rows' data; nor of a constant label, whose only value is every row's.
std::optional<Classes> open_classes(DisclosureLog& disclosure_log, const std::string& label,
                                    const Tensor& labels, const People& people, std::size_t most) {
  const auto opened = [&](const std::string& output, const Tensor& value) {
    return disclosure_log.run(Program("classes").reveal(output, value, to_everyone())).at(output);
  };
  const Tensor values = clip(reshape(labels, {-1}), -largest_class, largest_class);
  if (opened(binary_output, (min(values) == 0) & (max(values) == 1)).item() != 0) {
    return Classes{{0, 1}, labels};
  }

  const auto limit = static_cast<std::int64_t>(most);
  const auto [common, present, different] = people.occurrence(values, limit);
  const Tensor merges = reshape(to_integer(sum(to_integer(present)) < different), {1});
  const std::vector<Tensor> found =
      disclosure_log.keep_all("classes", {to_integer(different > 1) + to_integer(different > limit),
                                          concat({where(present, common, other_class), merges})});
  const double how_many = opened(class_count_output(most), found[0]).item();
  if (how_many == 0) refuse_constant(label);
  if (how_many == 2) return std::nullopt;

  Classes classes{opened(classes_output, found[1]).integers(), labels};
  const bool merged = classes.values.back() != 0;
  classes.values.pop_back();
  std::erase(classes.values, other_class);
  if (classes.values.empty()) refuse_rare(label);
  if (!merged) return classes;
  if (most == 2) refuse_rare_of_two(label);
  const Tensor is_common = reshape(values, {-1, 1}) == constant(classes.values);
  const Tensor rare = sum(to_integer(is_common), {.axes = {1}, .keepdims = true}) == 0;
  classes.labels = disclosure_log.keep("classes", where(rare, other_class, labels));
  classes.values.push_back(other_class);
  return classes;
}

// What `whole_labels` gives, or none if a label is not whole.
std::optional<Tensor> whole_on_shares(DisclosureLog& disclosure_log, const Label& label,
                                      const Tensor& labels) {
  if (!label.dictionary.empty()) {
    const std::string& name = label.table.all().front().name();
    return positions_of(disclosure_log,
                        category_bits(as_key_words(labels), name, label.dictionary));
  }
  const Tensor values = labels.type().kind == Kind::bit ? to_integer(labels) : labels;
  const Tensor whole = to_integer(clip(values, -largest_class, largest_class));
  const Program check =
      Program("labels").reveal(whole_label_fact, count(whole != values) == 0, to_everyone());
  if (disclosure_log.run(check).at(whole_label_fact).item() == 0) return std::nullopt;
  return disclosure_log.keep("labels", whole);
}

}  // namespace

std::optional<Tensor> share_labels(DisclosureLog& disclosure_log, const Label& label) {
  if (label.rule.most == 0) return std::nullopt;
  const mpc::Column& column = label.table.all().front();
  const auto owners = tables::owners_columns(disclosure_log.session(), label.table);
  if (owners.empty()) {
    return label.dictionary.empty() ? reshape(tables::numbers_of(column), {-1, 1})
                                    : hash_words(column);
  }
  disclosure_log.note_public(whole_label_fact);
  if (is_marked(label)) {
    return whole_labels(owners.front(), {}, {-largest_class, other_class},
                        ColumnForm::whole_numbers);
  }
  try {
    return whole_labels(owners.front(), label.dictionary, {-largest_class, largest_class});
  } catch (const InputError& error) {
    // A cell that is no number at all is refused when the label is read as a quantity.
    if (label.rule.may_be_quantity) return std::nullopt;
    refuse_cell(disclosure_log, error, column.name(), advice_for(label.rule));
  }
}

std::optional<Classes> find_classes(DisclosureLog& disclosure_log, const Label& label,
                                    const Tensor& labels, const People& people) {
  const auto& [table, dictionary, rule] = label;
  const std::string& name = table.all().front().name();
  Session& session = disclosure_log.session();
  const auto owners = tables::owners_columns(session, table);
  const std::optional<Tensor> whole =
      owners.empty() || is_marked(label) ? whole_on_shares(disclosure_log, label, labels) : labels;
  if (!whole && !rule.may_be_quantity) throw no_class(name, advice_for(rule));
  std::optional<Classes> classes =
      whole ? open_classes(disclosure_log, name, *whole, people, rule.most) : std::nullopt;
  if (classes || rule.may_be_quantity) return classes;
  // Some number is then neither 0 nor 1, and its owner can say where. Unless the caller acts for
  // all three, that would tell the others whose it is.
  if (rule.most == 2 && !owners.empty() && dictionary.empty() && !disclosure_log.in_job() &&
      !session.party()) {
    try {
      whole_labels(owners.front(), {}, {0, 1});
    } catch (const InputError& error) {
      refuse_cell(disclosure_log, error, name, advice_for(rule));
    }
  }
  refuse_many(name, rule);
}

Classes classes_of(DisclosureLog& disclosure_log, const Column& label, const ClassRule& rule,
                   const Tensor& bits) {
  const std::size_t count = label.categories.size();
  if (count == 1) label.merged ? refuse_rare(label.name) : refuse_constant(label.name);
  if (count > rule.most) refuse_many(label.name, rule);
  if (rule.most == 2 && label.merged) refuse_rare_of_two(label.name);
  std::vector<std::int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return {positions, positions_of(disclosure_log, bits)};
}

Tensor class_targets(const Classes& classes) {
  if (classes.values.size() == 2) return classes.labels == classes.values.back();
  return classes.labels == constant(classes.values);
}

}  // namespace mpc::analytics
