#include "read_csv.h"

#include <tercet/error.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

namespace example {

Eigen::MatrixXd read_csv(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw mpc::InputError("cannot read " + path + "; check the path");
  const Eigen::Index columns = std::ranges::count(line, ',') + 1;

  std::vector<double> cells;
  Eigen::Index rows = 0;
  while (std::getline(file, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream row(line);
    cells.insert(cells.end(), std::istream_iterator<double>(row), {});
    if (std::ssize(cells) != ++rows * columns) {
      throw mpc::InputError(path + ", row " + std::to_string(rows) +
                            " is incomplete; give it a number for each column");
    }
  }
  return Eigen::MatrixXd::Map(cells.data(), columns, rows).transpose();
}

}  // namespace example
