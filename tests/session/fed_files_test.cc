#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/errors.h"
#include "support/files.h"
#include "support/scratch_folder.h"
#include "tercet/tercet.h"

namespace mpc {
namespace {

using namespace std::string_literals;
using testing::fails_with;
using Integers = std::vector<std::int64_t>;

class FedFiles : public ::testing::Test {
 protected:
  std::string at(const std::string& name) const { return folder_.path() / name; }

  ScratchFolder folder_;
  Session session_ = Session::simulate();
};

TEST_F(FedFiles, ArrayAndCsvFilesFeedAnInputWithTheSameRows) {
  const std::string idx =
      replace_with(at("a.csv"), "\0\0\x08\3\0\0\0\2\0\0\0\2\0\0\0\1\0\2\4\xFF"s);
  const std::string csv = replace_with(at("b.npy"), "a,b\n0,2\n4,255\n");
  Session local = Session::local();
  for (Session* session : {&session_, &local}) {
    for (const std::string& path : {idx, csv}) {
      const Tensor x = input("x", {2, 1, 2}, {.owner = 1, .bounds = {0, 128}, .fraction_bits = 16});
      session->feed(x, File{.path = path, .scale = 0.5});
      EXPECT_EQ(session->reveal(x), Array({2, 1, 2}, {0, 1, 2, 127.5}));
      EXPECT_THAT([&] { session->feed(x, path); },
                  fails_with<InputError>(path, "outside its bounds"));
      const Tensor whole = input("whole", {2, 2}, {.owner = 2, .kind = Kind::integer});
      session->feed(whole, path);
      EXPECT_EQ(session->reveal(whole), Array({2, 2}, Integers{0, 2, 4, 255}));
    }
  }
}

TEST_F(FedFiles, AFileThatDoesNotSuitItsInputIsRefused) {
  // Only a header: the shape is refused before any data is read.
  const std::string idx = replace_with(at("a"), "\0\0\x08\2\0\0\0\2\0\0\0\2"s);
  const auto feeding = [&](const Shape& shape, Kind kind, const File& file) {
    return [=, this] {
      session_.feed(input("x", shape, {.owner = 0, .kind = kind, .fraction_bits = 16}), file);
    };
  };
  EXPECT_THAT(feeding({4, 1}, Kind::real, {idx}), fails_with<ShapeError>(idx, "[4, 1]", "[2, 2]"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx}), fails_with<InputError>(idx, "truncated"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx, {"a"}}), fails_with<InputError>("named columns"));
  EXPECT_THAT(feeding({2, 2}, Kind::real, {idx, {}, 0}), fails_with<InputError>("1.0 / 255"));
  EXPECT_THAT(feeding({2, 2}, Kind::integer, {idx, {}, 2}), fails_with<InputError>("integers"));
}

}  // namespace
}  // namespace mpc
