#include <openssl/sha.h>

#include <cstring>
#include <sstream>

#include "fuzz/fuzzing.h"
#include "mpc/io/shares/share_file.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

constexpr const char* path = "input.shares";

std::string written(const ShareHeader& header, const std::vector<StoredValue>& values) {
  write_share_file(path, header, values);
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::vector<std::string> examples() {
  const Replicated<u64> shares{filled<u64>(6, 1), filled<u64>(6, 2)};
  return {written({}, {}),
          written({.metadata = {{"epoch", "3"}},
                   .entries = {{"w", {.shape = {2, 3}, .fraction_bits = 16}}}},
                  {shares}),
          written({.entries = {{"rate", {.secret = false}},
                               {"skipped", {.shape = {6}, .kind = Kind::integer, .wraps = true}},
                               {"count", {.shape = {2}, .secret = false, .kind = Kind::integer}},
                               {"mask", {.shape = {3, 2}, .kind = Kind::bit}}}},
                  {Array(0.5), shares, Array(std::vector{1, 2}), shares})};
}

// Makes both checksums right, so that the parser behind them is reached.
void repair(std::uint8_t* data, std::size_t size) {
  constexpr std::size_t start = 16;
  constexpr std::size_t digest = SHA256_DIGEST_LENGTH;
  if (size < start) return;
  std::uint32_t header = 0;
  std::memcpy(&header, data + start - sizeof(header), sizeof(header));
  if (start + header + 2 * digest > size) return;
  for (const std::size_t end : {start + header, size - digest}) SHA256(data, end, data + end);
}

void read(std::string_view input) {
  write_file(path, input);
  try {
    ShareFile file(path, 0);
    std::set<std::string> names;
    for (const auto& [name, type] : file.header().entries) {
      if (name != "skipped") names.insert(name);
    }
    require(file.read(names).size() == names.size(), "every entry asked for is read");
  } catch (const InputError& error) {
    require(std::string_view(error.what()).find(path) != std::string_view::npos,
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
                                    unsigned seed) {
  static Seeds seeds(examples());
  if (seeds.any_left()) return put(seeds.next(), data, room);
  size = LLVMFuzzerMutate(data, size, room);
  if (seed % 8 != 0) repair(data, size);
  return size;
}
