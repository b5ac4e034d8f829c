#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tercet/error.h"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {
int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed);
std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);
}
// NOLINTEND(readability-identifier-naming)

namespace mpc::testing {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Copies as much of `bytes` as fits, and returns how much that is.
inline std::size_t put(std::string_view bytes, std::uint8_t* data, std::size_t room) {
  return std::ranges::copy(bytes.substr(0, room), data).out - data;
}

inline void require(bool condition, std::string_view promise) {
  if (condition) return;
  std::cerr << "broken promise: " << promise << '\n';
  std::abort();
}

/// libFuzzer would learn `part` from the memcmp of `find`, and put it into its inputs.
inline bool mentions(std::string_view text, std::string_view part) {
  return part.empty() || !std::ranges::search(text, part).empty();
}

/// What `attempt` gives, or nothing if it is refused. A refusal must be an Error that holds
/// `mention`, such as the name of the file, and that does not blame Tercet.
template <class Attempt>
auto unless_refused(std::string_view mention, const Attempt& attempt)
    -> std::optional<decltype(attempt())> {
  try {
    return attempt();
  } catch (const Error& error) {
    const std::string message = error.what();
    require(mentions(message, mention),
            "this error names '" + std::string(mention) + "': " + message);
    require(!mentions(message, "bug in Tercet"), message);
    return std::nullopt;
  }
}

/// In the working folder, which scripts/fuzz makes for the run.
inline void write_file(const std::string& path, std::string_view bytes) {
  std::remove(path.c_str());  // Overwriting would make some file systems flush.
  std::ofstream(path, std::ios::binary) << bytes;
}

/// The first inputs of a run. A mutator hands them out, since libFuzzer would read a folder of them
/// in an order that depends on the file system.
class Seeds {
 public:
  explicit Seeds(std::vector<std::string> all) : all_(std::move(all)) {}

  bool any_left() const { return next_ < all_.size(); }
  const std::string& next() { return all_[next_++]; }
  const std::string& pick(std::size_t random) const { return all_[random % all_.size()]; }

 private:
  std::vector<std::string> all_;
  std::size_t next_ = 0;
};

}  // namespace mpc::testing
