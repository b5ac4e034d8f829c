#include "mpc/io/shares/paddle_shares.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <random>

#include "support/errors.h"
#include "support/scratch_folder.h"

namespace mpc {
namespace {

using testing::fails_with;
using Files = std::array<std::string, 3>;

const std::vector<double> paddle_values{0, 1, -1, 0.5, -0x1p-16, 7, 12345.25, -0x1p40, 3, 4, 5, 6};

// The three files of `values` in records of `size`. The first word of part 0 is `first`.
Files shared(std::size_t size, unsigned seed = 1, std::uint64_t first = 0) {
  std::mt19937_64 random(seed);
  Files files;
  for (std::size_t start = 0; start < paddle_values.size(); start += size) {
    Files shares;
    for (std::size_t i = start; i < start + size; ++i) {
      const std::uint64_t a = i == 0 ? first : random();
      const std::uint64_t b = random();
      const std::array words{a, b, static_cast<std::int64_t>(paddle_values[i] * 65536) - a - b};
      for (int share = 0; share < 3; ++share) {
        for (int bit = 0; bit < 64; bit += 8)
          shares[share] += static_cast<char>(words[share] >> bit);
      }
    }
    for (int part = 0; part < 3; ++part) files[part] += shares[part] + shares[(part + 1) % 3];
  }
  return files;
}

class PaddleShares : public ::testing::Test {
 protected:
  std::string path(int part) const { return name_ + ".part" + std::to_string(part); }

  Array read(const Files& files, const Shape& record = {3}) const {
    for (int part = 0; part < 3; ++part) std::ofstream(path(part), std::ios::binary) << files[part];
    return read_paddle_shares(name_, record);
  }

  ScratchFolder folder_;
  std::string name_ = folder_.path() / "house";
};

TEST_F(PaddleShares, OfAnyRecordShapeGiveTheirValues) {
  EXPECT_EQ(read(shared(1), {}), Array({12}, paddle_values));
  EXPECT_EQ(read(shared(3), {3}), Array({4, 3}, paddle_values));
  EXPECT_EQ(read(shared(6), {2, 3}), Array({2, 2, 3}, paddle_values));
}

TEST_F(PaddleShares, AreFoundByTheNameOfAnyPart) {
  read(shared(3));
  for (int part = 0; part < 3; ++part) {
    EXPECT_EQ(read_paddle_shares(path(part), {3}), Array({4, 3}, paddle_values));
  }
}

TEST_F(PaddleShares, ThatHappenToStartLikeGzipAreReadAsTheyAre) {
  EXPECT_EQ(read(shared(3, 1, 0x088B1F)), Array({4, 3}, paddle_values));
}

TEST_F(PaddleShares, NameThePartThatIsMissingTruncatedOrForeign) {
  for (int part = 0; part < 3; ++part) {
    const auto read_with = [&](const std::string& bytes) {
      Files files = shared(3);
      files[part] = bytes;
      return [this, files] { read(files); };
    };
    for (const std::size_t size : {0, 48, 191}) {
      EXPECT_THAT(read_with(shared(3)[part].substr(0, size)),
                  fails_with<InputError>(path(part) + " has " + std::to_string(size) + " bytes",
                                         "truncated"));
    }
    for (const std::string& other : {shared(3, 2)[part], shared(3)[(part + 1) % 3]}) {
      EXPECT_THAT(read_with(other), fails_with<InputError>(path(part) + " agrees with neither"));
    }
    std::filesystem::remove(path(part));
    EXPECT_THAT([&] { read_paddle_shares(name_, {3}); },
                fails_with<InputError>("cannot read " + path(part)));
  }
}

TEST_F(PaddleShares, ThatAreSwappedAreRefused) {
  const Files files = shared(3);
  const Files swapped{files[1], files[0], files[2]};
  EXPECT_THAT([&] { read(swapped); }, fails_with<InputError>(path(0), path(1), "swapped"));
}

TEST_F(PaddleShares, WithOneBitChangedAreRefused) {
  for (int part = 0; part < 3; ++part) {
    for (std::size_t i = 0; i < paddle_values.size() * 16; i += 9) {
      Files files = shared(3);
      files[part][i] ^= 1;
      EXPECT_THAT([&] { read(files); }, fails_with<InputError>(path(part), "damaged"));
    }
  }
}

TEST_F(PaddleShares, UnderTheWrongShapeAreRefused) {
  for (const Shape& record : {Shape{}, Shape{2}, Shape{5}, Shape{6}, Shape{0}, Shape{1L << 40}}) {
    EXPECT_THAT([&] { read(shared(3), record); },
                fails_with<InputError>(name_, "shape " + to_string(record)));
  }
}

}  // namespace
}  // namespace mpc
