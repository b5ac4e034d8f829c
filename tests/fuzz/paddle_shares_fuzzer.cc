// An input is the rank of a record, its three extents, how many bytes each part lacks, and then the
// three parts.
#include <array>
#include <random>

#include "fuzz/fuzzing.h"
#include "mpc/io/shares/paddle_shares.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

constexpr std::size_t header_bytes = 7;

std::string sharing(char rank, std::size_t size, int records) {
  std::mt19937 random(records);
  std::array<std::string, 3> parts;
  for (int record = 0; record < records; ++record) {
    std::array<std::string, 3> shares;
    for (std::size_t i = 0; i < size * 8 * 3; ++i) shares[i % 3] += static_cast<char>(random());
    for (int part = 0; part < 3; ++part) parts[part] += shares[part] + shares[(part + 1) % 3];
  }
  return std::string{rank, 2, 3, 1, 0, 0, 0} + parts[0] + parts[1] + parts[2];
}

void read(std::string_view input) {
  if (input.size() < header_bytes) return;
  const auto number = [&](std::size_t i) { return static_cast<std::uint8_t>(input[i]); };
  std::vector<std::int64_t> extents(number(0) % 4U);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = number(1 + axis);
  const std::size_t third = (input.size() - header_bytes) / 3;
  std::size_t total = 0;
  for (std::size_t part = 0; part < 3; ++part) {
    const std::size_t size = third - std::min<std::size_t>(third, number(4 + part));
    write_file("input.part" + std::to_string(part),
               input.substr(header_bytes + part * third, size));
    total += size;
  }
  try {
    const Array values = read_paddle_shares("input", extents);
    require(values.reals().size() * 6 * 8 == total, "every six words make one value");
  } catch (const InputError& error) {
    require(std::string_view(error.what()).find("input") != std::string_view::npos,
            "an error names the file");
  }
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read(as_text(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned /*seed*/) {
  static Seeds seeds({sharing(0, 1, 1), sharing(1, 2, 3), sharing(2, 6, 2), sharing(3, 6, 1)});
  return seeds.any_left() ? put(seeds.next(), data, room) : LLVMFuzzerMutate(data, size, room);
}
