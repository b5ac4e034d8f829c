// Runs table programs through the public API. Each line of the input is one program in JSON, and
// each line of the output its result as CSV, in a JSON string.
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>

#include "tercet/tercet.h"

namespace {

using mpc::Column;
using mpc::ColumnOperand;
using mpc::Table;
using nlohmann::json;
using Names = std::vector<std::string>;

Column evaluate(const Table& table, const json& formula);

ColumnOperand operand(const Table& table, const json& formula) {
  if (formula.is_array()) return evaluate(table, formula);
  if (formula.is_string()) return formula.get<std::string>();
  return formula.is_number_integer() ? ColumnOperand(formula.get<std::int64_t>())
                                     : formula.get<double>();
}

Column evaluate(const Table& table, const json& formula) {
  const std::string op = formula[0];
  if (op == "column") return table[formula[1].get<std::string>()];
  const Column x = evaluate(table, formula[1]);
  if (op == "not") return !x;
  if (op == "abs") return abs(x);
  if (op == "isna") return x.isna();
  if (op == "isin") {
    const Names words = formula[2];
    return x.isin({words.begin(), words.end()});
  }
  const ColumnOperand y = operand(table, formula[2]);
  if (op == "where") return where(x, y, operand(table, formula[3]));
  if (op == "fillna") return x.fillna(y);
  if (op == "maximum") return maximum(x, y);
  if (op == "+") return x + y;
  if (op == "-") return x - y;
  if (op == "*") return x * y;
  if (op == "<") return x < y;
  if (op == ">=") return x >= y;
  if (op == "==") return x == y;
  if (op == "!=") return x != y;
  return op == "&" ? x & y : x | y;
}

Table grouped(const Table& table, const json& step) {
  using enum mpc::Statistic;
  const std::map<std::string, mpc::Statistic> statistics{
      {"count", count}, {"sum", sum}, {"mean", mean}, {"std", stddev}, {"min", min}, {"max", max}};
  std::vector<mpc::Aggregation> results;
  for (const json& result : step[2])
    results.push_back({result[0], result[1], statistics.at(result[2])});
  return table.groupby(step[1].get<Names>(), {.min_group = step[3]}).agg(results);
}

Table run(mpc::Session& session, const json& steps) {
  const json& file = steps[0];
  Table table = session.table(file[1].get<std::string>(), {.owner = file[2].get<int>()});
  for (std::size_t i = 1; i < steps.size(); ++i) {
    const json& step = steps[i];
    if (step[0] == "filter") {
      table = table[evaluate(table, step[1])];
    } else if (step[0] == "assign") {
      table = table.assign(step[1], evaluate(table, step[2]));
    } else if (step[0] == "dropna") {
      table = table.dropna(step[1].get<Names>());
    } else if (step[0] == "stack") {
      table = mpc::concat({table, run(session, step[1])});
    } else if (step[0] == "join") {
      const auto how = step[3] == "left" ? mpc::JoinKind::left : mpc::JoinKind::inner;
      table = mpc::join({table, run(session, step[1])}, {.on = step[2].get<Names>(), .how = how});
    } else {
      table = grouped(table, step);
    }
  }
  return table;
}

}  // namespace

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    mpc::Session session = mpc::Session::simulate({.seed = 1});
    std::cout << json(to_csv(session.reveal(run(session, json::parse(line))))) << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
