// An input is a file that should hold tensors.
#include <cstring>

#include "fuzz/fuzzing.h"
#include "fuzz/same_numbers.h"
#include "mpc/io/arrays/safetensors.h"
#include "tercet/files.h"

namespace mpc::testing {
namespace {

using Tensors = std::map<std::string, Array>;

constexpr const char* path = "input";
constexpr std::size_t header_start = sizeof(std::uint64_t);

std::string file_of(const std::string& header, std::size_t bytes) {
  std::string file(header_start, '\0');
  const std::uint64_t length = header.size();
  std::memcpy(file.data(), &length, sizeof(length));
  file += header;
  for (std::size_t i = 0; i < bytes; ++i) file += static_cast<char>(i * 37 % 113);
  return file;
}

std::vector<std::string> examples() {
  std::vector all{file_of("{}  ", 0),
                  file_of(R"({"__metadata__":{"format":"pt"},)"
                          R"("b":{"dtype":"F32","shape":[],"data_offsets":[4,8]},)"
                          R"("c":{"dtype":"I8","shape":[0,3],"data_offsets":[4,4]},)"
                          R"("\u00e9":{"dtype":"I16","shape":[2],"data_offsets":[0,4]}})",
                          8)};
  const std::map<std::string, int> widths{{"BOOL", 1}, {"U8", 1},  {"U16", 2}, {"F16", 2},
                                          {"BF16", 2}, {"U32", 4}, {"I32", 4}, {"U64", 8},
                                          {"I64", 8},  {"F64", 8}};
  for (const auto& [dtype, width] : widths) {
    all.push_back(file_of(R"({"w":{"dtype":")" + dtype + R"(","shape":[2,3],"data_offsets":[0,)" +
                              std::to_string(6 * width) + "]}}",
                          6 * width));
  }
  return all;
}

// Makes the header's length right, so that an edit may lengthen or shorten it.
void repair(std::uint8_t* data, std::size_t size) {
  const std::size_t end = as_text(data, size).find("]}}", header_start);
  if (end == std::string_view::npos) return;
  const std::uint64_t length = end + 3 - header_start;
  std::memcpy(data, &length, sizeof(length));
}

std::optional<Tensors> tensors_in(std::string_view bytes) {
  write_file(path, bytes);
  return unless_refused(path, [] { return read_safetensors(path); });
}

void read(const std::string& input) {
  const std::optional<Tensors> tensors = tensors_in(input);
  if (!tensors) return;
  require(!tensors_in(input.substr(0, input.size() - 1)), "a file that is cut short is refused");
  require(!tensors_in(input + "x"), "a file that goes on is refused");

  AtomicFile copy("copy");
  write_safetensors(copy, *tensors);
  const auto same = [](const auto& left, const auto& right) {
    return left.first == right.first && same_numbers(left.second, right.second);
  };
  require(std::ranges::equal(read_safetensors("copy"), *tensors, same),
          "what is read can be written, and comes back the same");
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
