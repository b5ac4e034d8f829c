// An input is a file that should hold a table.
#include <cmath>

#include "fuzz/fuzzing.h"
#include "mpc/io/columns/columns.h"

namespace mpc::testing {
namespace {

void read_table() {
  const auto table = unless_refused("input", [] { return inspect_table("input"); });
  if (!table) return;
  require(table->rows > 0 && !table->columns.empty(), "a table has rows and columns");
  for (const Kind kind : {Kind::real, Kind::integer}) {
    const auto column = unless_refused(
        "input", [&] { return read_columns({"input", {table->columns.back()}}, {.kind = kind}); });
    if (!column) continue;
    require(column->size() == table->rows, "a column has a value in each row");
    for (const double value : column->values()) require(std::isfinite(value), "values are finite");
  }
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;
using namespace std::string_literals;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  write_file("input", as_text(data, size));
  read_table();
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
