// Explanations and profiles as text.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ostream>
#include <tuple>
#include <utility>

#include "mpc/io/printable.h"
#include "tercet/explanation.h"
#include "tercet/profile.h"

namespace mpc {
namespace {

using TableRow = std::vector<std::string>;

constexpr std::size_t most_rows = 24;

// `alignments` has a '<' or a '>' for each column.
std::string table(std::string_view alignments, std::vector<TableRow> rows) {
  std::vector<std::size_t> widths(alignments.size());
  for (TableRow& row : rows) {
    std::ranges::transform(row, row.begin(), printable);
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - row[i].size(), ' ');
      text += "  " + (alignments[i] == '<' ? row[i] + gap : gap + row[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string memory(std::int64_t bytes) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  return megabytes < 1000 ? fmt::format("{:.1f} MB", megabytes)
                          : fmt::format("{:.1f} GB", megabytes / 1000);
}

// Inferred bounds have too many digits for a table.
std::string brief(Type type) {
  const Bounds bounds = std::exchange(type.bounds, {});
  if (!bounds.known() || type.kind == Kind::bit) return to_string(type);
  return fmt::format("{} in [{:.4g}, {:.4g}]", to_string(type), bounds.low(), bounds.high());
}

// One op, or several alike ones with the position of the first.
struct Row {
  std::size_t position;
  std::string name;
  Type type;
  std::string mode;
  Cost cost;
  std::int64_t count = 1;

  TableRow cells(const TableRow& more) const {
    TableRow all{std::to_string(position), count > 1 ? fmt::format("{} (x{})", name, count) : name,
                 brief(type)};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }
};

std::vector<Row> merge_alike(const std::vector<Row>& rows) {
  std::vector<Row> merged;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  for (Row row : rows) {
    Type unbounded = row.type;
    unbounded.bounds = {};
    const auto [place, is_new] =
        places.try_emplace({row.name, to_string(unbounded), row.mode}, merged.size());
    if (is_new) {
      merged.push_back(std::move(row));
      continue;
    }
    Row& first = merged[place->second];
    if (first.type != row.type) first.type = unbounded;
    first.cost += row.cost;
    ++first.count;
  }
  return merged;
}

// Leaves at most `most_rows`, the heaviest, in the program's order. Returns the others.
std::vector<Row> shorten(std::vector<Row>& rows, const std::function<double(const Row&)>& weight) {
  if (rows.size() > most_rows) rows = merge_alike(rows);
  if (rows.size() <= most_rows) return {};
  std::ranges::stable_sort(rows, std::greater(), weight);
  std::vector<Row> rest(rows.begin() + most_rows, rows.end());
  rows.erase(rows.begin() + most_rows, rows.end());
  std::ranges::sort(rows, {}, &Row::position);
  return rest;
}

std::string mode_text(const Explanation::Op& op) {
  constexpr std::array names{"proven", "wide", "guarded"};
  std::string text = names.at(static_cast<std::size_t>(op.mode));
  if (op.mode == Explanation::Mode::proven && op.type.wraps) text = "wraps";
  return op.checked ? text + ", checked" : text;
}

std::string ops_text(const Explanation& explanation) {
  std::vector<Row> rows;
  std::vector<Row> rest;
  for (const Explanation::Op& op : explanation.ops) {
    const Row row{rows.size() + rest.size(), op.name, op.type, mode_text(op),
                  Cost{.bytes = op.bytes, .rounds = op.rounds}};
    const bool dull = op.rounds == 0 && op.mode == Explanation::Mode::proven && !op.checked;
    (dull && explanation.ops.size() > most_rows ? rest : rows).push_back(row);
  }
  for (Row& row : shorten(rows, [](const Row& r) { return static_cast<double>(r.cost.bytes); })) {
    rest.push_back(std::move(row));
  }

  std::vector<TableRow> lines{{"#", "op", "type", "mode", "bytes", "rounds"}};
  for (const Row& row : rows) {
    lines.push_back(row.cells({row.mode, grouped(row.cost.bytes), grouped(row.cost.rounds)}));
  }
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> by_mode;
  for (const Row& row : rest) {
    by_mode[row.mode].first += row.count;
    by_mode[row.mode].second += row.cost.bytes;
  }
  for (const auto& [mode, total] : by_mode) {
    lines.push_back({"", grouped(total.first) + " more", "", mode, grouped(total.second)});
  }
  std::int64_t others = explanation.fast.bytes;
  for (const Explanation::Op& op : explanation.ops) others -= op.bytes;
  const bool checks = explanation.exact || std::ranges::any_of(explanation.ops, std::identity(),
                                                               &Explanation::Op::checked);
  lines.push_back({"", checks ? "handshake, checks" : "handshake", "", "", grouped(others)});
  return table("><<<>>", lines);
}

std::string inputs_text(const Explanation& explanation) {
  std::vector<TableRow> lines;
  lines.reserve(explanation.inputs.size());
  for (const Explanation::Input& input : explanation.inputs) {
    lines.push_back(
        {input.name, to_string(input.type),
         input.owner ? fmt::format("from party {}", input.owner->number()) : "from every party"});
  }
  return lines.empty() ? "  none\n" : table("<<<", lines);
}

std::string recipients(const std::vector<Party>& to) {
  if (to.empty()) return "the caller alone";
  if (to.size() == 1) return fmt::format("party {}", to[0].number());
  if (to.size() == 2) return fmt::format("parties {} and {}", to[0].number(), to[1].number());
  return "all three parties";
}

std::string openings_text(const Explanation& explanation) {
  std::vector<TableRow> lines;
  for (const Explanation::Opening& opening : explanation.openings) {
    const bool named = opening.what == Explanation::Opening::What::output;
    lines.push_back(
        {named ? "'" + opening.name + "'" : opening.name, "to " + recipients(opening.to)});
  }
  return lines.empty() ? "  nothing\n" : table("<<", lines);
}

std::string accuracies_text(const Explanation& explanation) {
  std::vector<TableRow> lines;
  lines.reserve(explanation.accuracies.size());
  for (const auto& [output, error] : explanation.accuracies) {
    lines.push_back({"'" + output + "'",
                     error ? fmt::format("within {:.1e}, by its bounds", *error)
                           : "checked in each run, to 1e-6 of its largest element plus 1e-9"});
  }
  if (lines.empty()) return "";
  const bool mixed = std::ranges::any_of(explanation.ops, [](const Explanation::Op& op) {
    return op.type.fraction_bits > 0 && op.type.fraction_bits != precise;
  });
  return "\nAccuracy\n" + table("<<", lines) +
         (mixed ? "  The errors of its fixed point, as inside a module, come on top.\n" : "");
}

// Alike rewrites share a line. A program that no pass touched has no such section.
std::string rewrites_text(const Explanation& explanation) {
  std::vector<TableRow> lines;
  std::map<TableRow, std::int64_t> counts;
  for (const Explanation::Rewrite& rewrite : explanation.rewrites) {
    const TableRow line{rewrite.pass, rewrite.op,
                        (rewrite.skipped ? "skipped: " : "") + rewrite.detail};
    if (++counts[line] == 1) lines.push_back(line);
  }
  for (TableRow& line : lines) {
    if (const std::int64_t count = counts.at(line); count > 1)
      line[1] += fmt::format(" (x{})", count);
  }
  return lines.empty() ? "" : "\nRewrites\n" + table("<<<", lines);
}

std::string forecasts_text(const Explanation& explanation) {
  std::vector<TableRow> lines{{"", "rounds", "bytes", "memory per party"}};
  const auto add = [&](const char* label, const Explanation::Forecast& forecast,
                       const std::string& sign) {
    lines.push_back({label, sign + grouped(forecast.rounds), sign + grouped(forecast.bytes),
                     sign + memory(forecast.peak_memory)});
  };
  add("a run", explanation.fast, "");
  if (explanation.tripped) add("the run that trips the guard", *explanation.tripped, "");
  if (explanation.exact) add("each run after that", *explanation.exact, "");
  if (explanation.in_fixed_point)
    add("a run with 16 fraction bits stated", *explanation.in_fixed_point, "");
  if (explanation.with_bounds)
    add("a run with bounds of 1000 declared", *explanation.with_bounds, "");
  if (explanation.sharing.rounds > 0) add("with newly fed inputs", explanation.sharing, "+");
  return table("<>>>", lines) +
         (explanation.sorts ? "  These are upper bounds, since a sort's traffic is random.\n" : "");
}

TableRow cost_cells(const Cost& cost) {
  return {fmt::format("{:.3f}", 1000 * cost.seconds), grouped(cost.bytes), grouped(cost.rounds)};
}

}  // namespace

std::string to_string(const Explanation& explanation) {
  return fmt::format("Program '{}'\n\nInputs\n{}\nReveals\n{}{}{}\nOps\n{}\nCost\n{}",
                     printable(explanation.program), inputs_text(explanation),
                     openings_text(explanation), accuracies_text(explanation),
                     rewrites_text(explanation), ops_text(explanation),
                     forecasts_text(explanation));
}

std::string to_string(const Profile& profile) {
  std::vector<Row> rows;
  rows.reserve(profile.ops.size());
  for (const Profile::Op& op : profile.ops) {
    rows.push_back({rows.size(), op.name, op.type, "", op.cost});
  }
  const std::vector<Row> rest = shorten(rows, [](const Row& row) { return row.cost.seconds; });

  std::vector<TableRow> lines{{"#", "op", "type", "ms", "bytes", "rounds"}};
  for (const Row& row : rows) lines.push_back(row.cells(cost_cells(row.cost)));
  const auto add = [&](const std::string& label, const Cost& cost) {
    const TableRow cells = cost_cells(cost);
    lines.push_back({"", label, "", cells[0], cells[1], cells[2]});
  };
  Cost others;
  std::int64_t count = 0;
  for (const Row& row : rest) {
    others += row.cost;
    count += row.count;
  }
  if (count > 0) add(grouped(count) + " more", others);
  if (profile.checks.rounds > 0) add("checks", profile.checks);
  if (profile.sharing.rounds > 0) add("sharing inputs", profile.sharing);
  add("overhead", profile.overhead);
  add("total", profile.total);
  return table("><<>>>", lines);
}

std::ostream& operator<<(std::ostream& out, const Explanation& explanation) {
  return out << to_string(explanation);
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  return out << to_string(profile);
}

}  // namespace mpc
