// An input is a file that should hold a table.
#include <cmath>

#include "fuzz/fuzzing.h"
#include "mpc/io/columns.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

// A refusal is fine, if it names the file.
template <class Attempt>
void try_reading(const Attempt& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    require(std::string_view(error.what()).find("input") != std::string_view::npos,
            "an error names the file");
  }
}

void read_table() {
  const TableInfo table = inspect_table("input");
  require(table.rows > 0 && !table.columns.empty(), "a table has rows and columns");
  for (const Kind kind : {Kind::real, Kind::integer}) {
    try_reading([&] {
      const Array column = read_columns({"input", {table.columns.back()}}, {.kind = kind});
      require(column.size() == table.rows, "a column has a value in each row");
      for (const double value : column.values()) require(std::isfinite(value), "values are finite");
    });
  }
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;
using namespace std::string_literals;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  write_file("input", as_text(data, size));
  try_reading(read_table);
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned /*seed*/) {
  static Seeds seeds({"a,b\n1,2.5e3\n\"x,\"\"y\n\",-4\n",
                      "# title\r\n\r\na;\xE9\r\nNA;1.234,5\r\n;7\r\n", "sep=|\n|a|b\n0|1|1'000\n",
                      "  a   b\n  1 2,5\n", "\xEF\xBB\xBFx\r1 234\r5\r",
                      "\xFF\xFEx\0\t\0y\0\n\0001\0\t\0002\0"s,
                      "\x1F\x8B\x08\0\0\0\0\0\0\3\1\4\0\xFB\xFFx\n1\n\x15\x3C\xD0\xA4\4\0\0\0"s});
  return seeds.any_left() ? put(seeds.next(), data, room) : LLVMFuzzerMutate(data, size, room);
}
