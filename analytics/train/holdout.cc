#include "analytics/train/holdout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analytics/disclosures.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/sources.h"

namespace mpc::analytics {

std::int64_t held_out_count(std::int64_t rows, double fraction) {
  const std::int64_t count = std::llround(fraction * static_cast<double>(rows));
  if (fraction == 0 || (count > 0 && count < rows)) return count;
  throw InputError(fmt::format("`holdout` {} of {} rows leaves none to {}; choose a {} fraction",
                               fraction, rows, count == 0 ? "hold out" : "train on",
                               count == 0 ? "larger" : "smaller"));
}

RowSplit split_rows(DisclosureLog& disclosure_log, std::int64_t rows, double fraction) {
  std::vector<std::int64_t> order(static_cast<std::size_t>(rows));
  std::iota(order.begin(), order.end(), 0);
  const std::int64_t count = held_out_count(rows, fraction);
  if (count == 0) return {.training = order, .held_out = {}};

  Program draw("train/hold out");
  draw.reveal(held_out_output, uniform({rows}, {0, 1}), to_everyone());
  const std::vector<double> keys = disclosure_log.run(draw).at(held_out_output).values();
  std::ranges::stable_sort(order, {},
                           [&](std::int64_t row) { return keys[static_cast<std::size_t>(row)]; });

  RowSplit split{.training = {order.begin() + count, order.end()},
                 .held_out = {order.begin(), order.begin() + count}};
  std::ranges::sort(split.training);
  std::ranges::sort(split.held_out);
  return split;
}

void require_people(DisclosureLog& disclosure_log, const RowSplit& split, const People& people,
                    std::int64_t least) {
  const bool splits = !split.held_out.empty();
  const auto refuse = [&](const std::string& found) {
    throw InputError(fmt::format(
        "a model or a loss of a few people gives their values away, so training needs {} people "
        "with usable rows{}, and {}; use more rows{}, or lower `min_group`",
        least, splits ? " on each side of `holdout`" : "", found,
        splits ? " or another fraction" : ""));
  };
  const std::int64_t fewest = splits
                                  ? std::min(std::ssize(split.training), std::ssize(split.held_out))
                                  : std::ssize(split.training);
  if (fewest < least)
    refuse(fmt::format("{} only {} row(s)", splits ? "one has" : "there are", fewest));
  if (least == 1 || people.one_row_each()) return;

  Tensor enough = people.count_in(split.training) >= least;
  if (splits) enough = enough & (people.count_in(split.held_out) >= least);
  const Program check = Program("train/people").reveal(people_output, enough, to_everyone());
  if (disclosure_log.run(check).at(people_output).item() == 0)
    refuse("the rows have fewer different keys");
}

}  // namespace mpc::analytics
