#include "tercet/dictionary.h"

#include <gmock/gmock.h>

#include <limits>

#include "io/csv_file.h"
#include "support/errors.h"

namespace mpc {
namespace {

using namespace std::string_literals;
using testing::fails_with;
using Ids = std::vector<std::int64_t>;
using Tokens = std::vector<std::string>;

TEST(Dictionaries, NumberTheirTokensAfterTheLargestSpecialId) {
  const Tokens tokens{"a", "b", "c"};
  const Tokens asked{"a", "b", "c", "A", ""};
  EXPECT_EQ(Dictionary(tokens).lookup_all(asked).integers(), (Ids{0, 1, 2, -1, -1}));
  EXPECT_EQ(Dictionary(tokens, {.unk = 0, .bos = 1}).lookup_all(asked).integers(),
            (Ids{2, 3, 4, 0, 0}));
  const Dictionary gaps(tokens, {.unk = 1, .bos = 4});
  EXPECT_EQ(gaps.lookup_all(asked).integers(), (Ids{5, 6, 7, 1, 1}));
  EXPECT_EQ(gaps.size(), 8);
  EXPECT_EQ(Dictionary(tokens, {.eos = std::numeric_limits<std::int32_t>::max()}).lookup("c"),
            (1LL << 31) + 2);
}

TEST(Dictionaries, FindATokenHoweverItsAccentsAreEncoded) {
  const Tokens both{"caf\u00E9", "cafe\u0301"};
  for (const std::string& token : both)
    EXPECT_EQ(Dictionary({"cafe", token}).lookup_all(both).integers(), (Ids{1, 1}));
  EXPECT_EQ(Dictionary(both).lookup_all(both).integers(), (Ids{0, 1}));
}

TEST(Dictionaries, KeepTheShapeOfALookup) {
  const Dictionary words(Tokens{"x", "y"});
  EXPECT_EQ(words.lookup_all({"y", "x", "x", "z"}, Shape{2, 2}), Array({2, 2}, Ids{1, 0, 0, -1}));
  EXPECT_EQ(words.lookup_all({}).shape(), Shape{0});
  EXPECT_THROW(words.lookup_all({"x"}, Shape{2}), ShapeError);
}

TEST(Dictionaries, GiveNoTokenForSpecialUnusedOrDistantIds) {
  const Dictionary bits({"01", "02", "10", "11"}, {.unk = 0});
  EXPECT_EQ(bits.size(), 5);
  EXPECT_EQ(bits.reverse_lookup_all(Ids{3, 2, 1, 4, 0}), (Tokens{"10", "02", "01", "11", ""}));
  EXPECT_EQ(bits.reverse_lookup_all(
                Ids{-1, 5, (1LL << 32) + 1, std::numeric_limits<std::int64_t>::min()}),
            Tokens(4));
  EXPECT_EQ(Dictionary(Tokens{"a"}, {.bos = 4}).reverse_lookup(2), "");
}

// Encoded by hand from the field numbers: unk 0 and bos 1; the tokens a and bc; id 3 blocked.
TEST(Dictionaries, ReadAndWriteTheWireFormat) {
  const std::string bytes = "\x0A\x04\x08\x00\x10\x01"s + "\x12\x09\x12\x07\x0A\x01" + "a\x0A\x02" +
                            "bc\x1A\x03\x0A\x01\x03";
  const Dictionary read = Dictionary::from_description(bytes);
  EXPECT_EQ(read.lookup_all({"a", "bc", "d"}).integers(), (Ids{2, 3, 0}));
  EXPECT_EQ(read.reverse_lookup(3), "bc");
  EXPECT_TRUE(read.is_blocked(3));
  EXPECT_FALSE(read.is_blocked(2) || read.is_blocked((1LL << 32) + 3));
  EXPECT_EQ(Dictionary({"a", "bc"}, {.unk = 0, .bos = 1, .blocklist = {3}}).description(), bytes);
}

TEST(Dictionaries, RefuseWhatIsMalformed) {
  const auto parsing = [](const std::string& bytes) {
    return [=] { Dictionary::from_description(bytes); };
  };
  const auto making = [](const Tokens& tokens, const DictionaryOptions& options) {
    return [=] { Dictionary(tokens, options).size(); };
  };
  EXPECT_THAT(parsing("apple\npear\n"), fails_with<InputError>("cannot be parsed"));
  EXPECT_THAT(parsing(""), fails_with<InputError>("no vocabulary"));
  EXPECT_THAT(
      parsing("\x0A\x0B\x08" + std::string(9, '\xFF') + "\x01\x12\x05\x12\x03\x0A\x01" + "a"),
      fails_with<InputError>("unk is negative"));
  EXPECT_THAT(making({"a", ""}, {}), fails_with<InputError>("token 2 is empty"));
  EXPECT_THAT(making({"a", "b", "a"}, {.unk = 7}),
              fails_with<InputError>("tokens 1 and 3 are both 'a'"));
  EXPECT_THAT(making({"a"}, {.eos = -2}), fails_with<InputError>("eos is negative"));
  EXPECT_THAT(making({"a"}, {.unk = 1, .blocklist = {1}}),
              fails_with<InputError>("id 1", "from 2 up"));
  EXPECT_THAT(making({"a"}, {.blocklist = {0, 2, 2}}), fails_with<InputError>("id 2", "ascending"));
}

TEST(Dictionaries, ComeFromWordListsAsPeopleSaveThem) {
  for (const char* bytes : {"Adélie\n\"a, b\"\nNA\n", "\xEF\xBB\xBF Adélie \r\n\r\n\"a, b\"\r\nNA",
                            "Ad\xE9lie\r\"a, b\"\rNA\r\r"}) {
    const CsvFile file(bytes);
    const Dictionary words = Dictionary::from_word_list(file.path(), {.unk = 0});
    EXPECT_EQ(words.reverse_lookup_all(Ids{1, 2, 3, 4}), (Tokens{"Adélie", "\"a, b\"", "NA", ""}));
  }
  const CsvFile endless(std::string(2 << 20, 'x'));
  EXPECT_THAT([&] { Dictionary::from_word_list(endless.path()); },
              fails_with<LimitError>(endless.path(), "token 1"));
}

}  // namespace
}  // namespace mpc
