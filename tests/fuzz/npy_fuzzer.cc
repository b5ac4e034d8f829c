// An input is a file that should hold an array, as .npy or IDX.
#include "fuzz/fuzzing.h"
#include "fuzz/same_numbers.h"
#include "io/csv_file.h"
#include "mpc/io/arrays/array_file.h"
#include "tercet/files.h"

namespace mpc::testing {
namespace {

using namespace std::string_literals;

constexpr const char* path = "input";
constexpr std::size_t header_start = 10;

std::string npy(const std::string& descr, const std::string& shape, std::size_t bytes,
                const std::string& fortran = "False") {
  const std::string header =
      "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
  std::string file = "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header;
  for (std::size_t i = 0; i < bytes; ++i) file += static_cast<char>(i * 37 % 127);
  return file;
}

std::vector<std::string> examples() {
  std::vector all{
      npy("<f8", "()", 8),
      npy("<f4", "(0, 3)", 0),
      npy("|u1", "(2, 3, 2)", 12, "True"),
      npy(">f2", "(1, 2L)", 4, "True"),
      gzipped(npy("<i2", "(3,)", 6)),
      "\x93NUMPY\2\0\x30\0\0\0{\"shape\":(),\"fortran_order\":False,\"descr\":\"b1\"}\n\1"s,
      "\0\0\x08\2\0\0\0\1\0\0\0\2\xFF\7"s};
  for (const std::string code : {"b1", "i1", "u2", "i2", "f2", "u4", "i4", "f4", "u8", "i8", "f8"})
    all.push_back(npy((all.size() % 2 == 0 ? "<" : ">") + code, "(3, 2)", 6 * (code[1] - '0')));
  return all;
}

// Makes the header's length right, so that an edit may lengthen or shorten it.
void repair(std::uint8_t* data, std::size_t size) {
  const std::string_view file = as_text(data, size);
  const std::size_t end = file.find("}\n", header_start);
  if (!file.starts_with("\x93NUMPY\1") || end == std::string_view::npos) return;
  const std::size_t length = end + 2 - header_start;
  data[header_start - 2] = static_cast<std::uint8_t>(length);
  data[header_start - 1] = static_cast<std::uint8_t>(length >> 8);
}

std::optional<Array> array_in(std::string_view bytes) {
  write_file(path, bytes);
  return unless_refused(path, [] { return read_array(path); });
}

void check_blocks(const Array& whole) {
  ArrayFile file(path);
  std::vector<double> values;
  while (std::ssize(values) < whole.size()) {
    const std::optional<Array> block =
        unless_refused("Fortran", [&] { return file.read_rows(2, std::nullopt); });
    if (!block) return;
    require(block->size() > 0, "there are as many rows in blocks as at once");
    std::ranges::copy(block->values(), std::back_inserter(values));
  }
  require(same_numbers(values, whole.values()), "blocks of rows hold the same values");
}

void read(const std::string& input) {
  const std::optional<Array> array = array_in(input);
  if (!array) return;
  check_blocks(*array);
  require(!array_in(input.substr(0, input.size() - 1)), "a file that is cut short is refused");
  require(!array_in(input + "x"), "a file that goes on is refused");
  if (input.starts_with("\x1F\x8B")) return;
  require(array->size() < std::ssize(input), "each value comes from the file");
  const std::optional<Array> unpacked = array_in(gzipped(input));
  require(unpacked && same_numbers(*unpacked, *array), "gzip changes nothing");
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read(std::string(as_text(data, size)));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  static Seeds seeds(examples());
  if (seeds.any_left()) return put(seeds.next(), data, room);
  size = LLVMFuzzerMutate(data, size, room);
  if (seed % 4 != 0) repair(data, size);
  return size;
}
