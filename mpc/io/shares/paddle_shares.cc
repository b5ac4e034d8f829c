// Part i has no header. For each record it holds all of share i and then all of share i + 1, as
// little-endian words, and the three shares add up to the value times 2^16.
#include "mpc/io/shares/paddle_shares.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>
#include <vector>

#include "mpc/core/axes.h"
#include "mpc/core/word.h"
#include "tercet/error.h"
#include "tercet/party.h"

namespace mpc {
namespace {

constexpr double ulp = 0x1p-16;

// Not a BinaryFile, which would take one sharing in 2^24 for gzip.
class Part {
 public:
  Part(const std::string& stem, Party party)
      : path_(fmt::format("{}.part{}", stem, party.number())) {
    std::error_code error;
    bytes_ = std::filesystem::file_size(path_, error);
    if (!error) file_.open(path_, std::ios::binary);
    if (!error && !file_) error.assign(errno, std::generic_category());
    if (error) {
      throw InputError(fmt::format("cannot read {}: {}; put all three parts in one folder", path_,
                                   error.message()));
    }
  }

  const std::string& path() const { return path_; }
  std::uint64_t bytes() const { return bytes_; }

  void read(std::vector<u64>& words) {
    if (!file_.read(reinterpret_cast<char*>(words.data()), std::ssize(words) * 8)) {
      throw InputError(fmt::format("reading {} failed; check its disk", path_));
    }
  }

 private:
  std::string path_;
  std::uint64_t bytes_ = 0;
  std::ifstream file_;
};

using Parts = std::array<Part, 3>;

std::string stem_of(const std::string& name) {
  for (const Party party : all_parties) {
    const std::string ending = fmt::format(".part{}", party.number());
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

std::int64_t count_records(const Parts& parts, const Shape& record) {
  for (const Party party : all_parties) {
    const Part& part = parts[party.number()];
    const Part& next = parts[party.next().number()];
    const Part& previous = parts[party.previous().number()];
    // The odd one out, or the shortest if all three differ.
    if (part.bytes() == next.bytes() || part.bytes() == previous.bytes()) continue;
    if (next.bytes() == previous.bytes() ||
        part.bytes() < std::min(next.bytes(), previous.bytes())) {
      throw InputError(
          fmt::format("{} has {} bytes, but {} has {}: one is truncated or from another sharing; "
                      "copy the three parts again",
                      part.path(), part.bytes(), next.path(), next.bytes()));
    }
  }
  const std::uint64_t record_bytes = 2 * sizeof(u64) * record.size();
  if (parts[0].bytes() == 0 || parts[0].bytes() % record_bytes != 0) {
    throw InputError(
        fmt::format("{} has {} bytes, but a record of shape {} takes {}: the parts are truncated, "
                    "or their records have another shape; check both",
                    parts[0].path(), parts[0].bytes(), to_string(record), record_bytes));
  }
  return static_cast<std::int64_t>(parts[0].bytes() / record_bytes);
}

// differs[i] says whether parts i and i + 1 disagree about the share that both hold.
void require_agreement(const Parts& parts, const std::array<bool, 3>& differs,
                       const Shape& record) {
  if (std::ranges::count(differs, true) == 3) {
    throw InputError(fmt::format(
        "no two of {}, {} and {} agree: they are swapped or from different sharings, or their "
        "records do not have shape {}; check their names and the shape",
        parts[0].path(), parts[1].path(), parts[2].path(), to_string(record)));
  }
  for (const Party party : all_parties) {
    if (!differs[party.number()] || differs[party.previous().number()]) continue;
    const Part& next = parts[party.next().number()];
    if (differs[party.next().number()]) {
      throw InputError(fmt::format(
          "{} agrees with neither of the other parts: it is damaged, another party's or from "
          "another sharing; replace it with the one that was written with them",
          next.path()));
    }
    throw InputError(
        fmt::format("{} and {} disagree about the share that both hold: one is damaged; copy "
                    "both again",
                    parts[party.number()].path(), next.path()));
  }
}

}  // namespace

Array read_paddle_shares(const std::string& name, const Shape& record) {
  const std::string stem = stem_of(name);
  if (record.size() == 0) {
    throw InputError(
        fmt::format("the records of {} cannot have shape {}, which is empty; give the shape that "
                    "was shared",
                    stem, to_string(record)));
  }
  Parts parts{Part(stem, 0), Part(stem, 1), Part(stem, 2)};
  Ints extents = record.extents();
  extents.insert(extents.begin(), count_records(parts, record));
  const Shape shape(std::move(extents));

  const std::int64_t size = record.size();
  std::array<std::vector<u64>, 3> words;
  words.fill(std::vector<u64>(2 * size));
  std::vector<double> values;
  values.reserve(shape.size());
  while (std::ssize(values) < shape.size()) {
    for (const Party party : all_parties) parts[party.number()].read(words[party.number()]);
    std::array<bool, 3> differs{};
    for (const Party party : all_parties) {
      const std::vector<u64>& own = words[party.number()];
      differs[party.number()] =
          !std::equal(own.begin() + size, own.end(), words[party.next().number()].begin());
    }
    require_agreement(parts, differs, record);
    for (std::int64_t i = 0; i < size; ++i) {
      const auto encoded = static_cast<std::int64_t>(words[0][i] + words[1][i] + words[2][i]);
      values.push_back(static_cast<double>(encoded) * ulp);
    }
  }
  return {shape, std::move(values)};
}

}  // namespace mpc
