#pragma once

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <random>
#include <string>
#include <vector>

// Tables for the recipes' tests. The columns are c0, c1, ..., and the last is the label.
namespace mpc::analytics {

using Eigen::Index;
using Eigen::MatrixXd;

inline MatrixXd noise(Index rows, Index columns, unsigned seed = 1) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal;
  return MatrixXd::NullaryExpr(rows, columns, [&] { return normal(generator); });
}

inline std::string csv(const MatrixXd& block, Index first_column) {
  std::string text;
  for (Index row = -1; row < block.rows(); ++row) {
    for (Index column = 0; column < block.cols(); ++column) {
      text += row < 0 ? fmt::format("c{}", first_column + column)
                      : fmt::format("{}", block(row, column));
      text += column + 1 < block.cols() ? ',' : '\n';
    }
  }
  return text;
}

enum class Split : char { side_by_side, stacked };

/// The contents of the files that hold a table between them.
inline std::vector<std::string> cut_up(const MatrixXd& table, Split split, Index files = 3) {
  const Index extent = split == Split::stacked ? table.rows() : table.cols();
  files = std::min(files, extent);
  std::vector<std::string> contents;
  for (Index file = 0; file < files; ++file) {
    const Index start = extent * file / files;
    const Index count = extent * (file + 1) / files - start;
    contents.push_back(split == Split::stacked ? csv(table.middleRows(start, count), 0)
                                               : csv(table.middleCols(start, count), start));
  }
  return contents;
}

}  // namespace mpc::analytics
