#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <string>

#include "io/csv_file.h"
#include "mpc/io/columns/columns.h"
#include "tercet/error.h"

namespace mpc {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

template <class Refusal = InputError>
std::string refusal_of(const ColumnSource& source, const Type& type = {}) {
  try {
    read_columns(source, type);
  } catch (const Refusal& error) {
    EXPECT_THAT(error.what(), HasSubstr(source.path));
    return error.what();
  }
  ADD_FAILURE() << "the file was accepted";
  return "";
}

template <class Refusal = InputError>
std::string refusal(std::string_view bytes, const Type& type = {}) {
  const CsvFile file(bytes);
  return refusal_of<Refusal>({file.path()}, type);
}

auto says(const std::string& place, const std::string& cause) {
  return AllOf(HasSubstr(place), HasSubstr(cause));
}

TEST(Refusals, AStatedFormatMustSuitTheFile) {
  const auto stating = [](std::string_view bytes, const CsvFormat& format) {
    const CsvFile file(bytes);
    return refusal_of({.path = file.path(), .format = format});
  };
  EXPECT_THAT(stating("a;b\n1,5;2\n0.5;3\n", {.decimal = ','}),
              says("(line 3), column 'a'", "`decimal` says ','"));
  EXPECT_THAT(stating("sep=;\na;b\n1;2\n", {.separator = ','}), says("line 1", "`separator`"));
  EXPECT_THAT(stating("a\n1\n", {.separator = '"'}), says("`separator`", "quote"));
  EXPECT_THAT(stating("a\n1\n", {.decimal = ';'}), says("`decimal`", "point or a comma"));
}

TEST(Refusals, APathMustNameAFile) {
  EXPECT_THAT(refusal_of({"no/such.csv"}), HasSubstr("check the path"));
  EXPECT_THAT(refusal_of({::testing::TempDir()}), HasSubstr("is a directory"));
  EXPECT_THAT(refusal_of({"/dev/null"}), HasSubstr("device"));
}

TEST(Refusals, AGzipFileThatIsCutOrDamagedGivesNoRows) {
  std::string packed = gzipped("a,b\n1,2\n3,4\n");
  for (std::size_t size = 3; size < packed.size(); ++size)
    EXPECT_THAT(refusal(packed.substr(0, size)), HasSubstr("truncated")) << size;
  packed[packed.size() - 5] ^= 1;
  EXPECT_THAT(refusal(packed), HasSubstr("corrupt"));
}

TEST(Refusals, SpacesThatMayGroupThousandsOrHideAGap) {
  EXPECT_THAT(refusal("body mass\n3 750\n4 200\n"), says("one column", "`separator`"));
  EXPECT_THAT(refusal("a b c\n1 2 3\n4   6 \n7 8 9\n"), says("row 2 (line 3)", "has 2 cells"));
  EXPECT_THAT(refusal("a\tb\tc\n1\t2\t3\n4\t\t5\t6\n"), says("row 2 (line 3)", "has 4 cells"));
  EXPECT_THAT(refusal("# id height\n1 172.5\n2 168.0\n"), says("line 1", "remove the #"));
  EXPECT_THAT(refusal("a b\nx y\n1 2\n3 4\n"), says("row 1 (line 2)", "not a number"));
}

TEST(Refusals, FullSizeWorkloadsOfTooManyLinesStopAtTheLimit) {
  std::string packed = gzipped("a,b\n1,2\n");
  const std::string million = gzipped(std::string(1'000'000, '\n'));
  for (int i = 0; i < 2000; ++i) packed += million;
  EXPECT_THAT(refusal<LimitError>(packed), HasSubstr("more than 100000000 lines"));
}

TEST(Refusals, OtherFormatsAreNamed) {
  EXPECT_THAT(refusal("PK\3\4..."), HasSubstr("xlsx"));
  EXPECT_THAT(refusal(gzipped("PK\3\4...")), HasSubstr("xlsx"));
  EXPECT_THAT(refusal("\x28\xB5\x2F\xFD..."), HasSubstr("zstd"));
  EXPECT_THAT(refusal("\177ELF\2\1\1"), HasSubstr("binary"));
  EXPECT_THAT(refusal("é,b\n" + std::string(70'000, '\n') + "1,\xE9\n"), HasSubstr("UTF-8"));
}

TEST(Refusals, ATableNeedsAHeaderAndRows) {
  EXPECT_THAT(refusal(""), HasSubstr("is empty"));
  EXPECT_THAT(refusal(" \n\r\n"), HasSubstr("is empty"));
  EXPECT_THAT(refusal("a,b\n\n"), HasSubstr("no rows"));
  for (const char* bytes : {"1,2\n3,4\n", "1,5;2\n3,5;4\n", "151\n75\n", "ann,2\nbob,4\n"}) {
    EXPECT_THAT(refusal(bytes), says("line 1", "no header")) << bytes;
  }
}

TEST(Refusals, ColumnsNeedDistinctKnownNames) {
  EXPECT_THAT(refusal("age,b,Age\n1,2,3\n"), says("columns 1 and 3", "both named 'Age'"));
  EXPECT_THAT(refusal("a,,c\n1,2,3\n"), says("(line 2), column 2", "no name"));
  EXPECT_THAT(refusal(",a\n0,2\n7,3\n"), says("(line 3), column 1", "no name"));
  const CsvFile file("age,bmi\n1,2\n");
  EXPECT_THAT(refusal_of({file.path(), {"bp"}}), says("no column 'bp'", "age, bmi"));
}

TEST(Refusals, ARaggedRowIsNamed) {
  EXPECT_THAT(refusal("a,b\n1,2\n3\n"), says("row 2 (line 3)", "1 cell but the header has 2"));
  EXPECT_THAT(refusal("a,b\n1,2\n3,4,5\n"), says("row 2 (line 3)", "3 cells"));
  EXPECT_THAT(refusal("a,b\n1,5,2,5\n3,5,4,5\n"), says("row 1 (line 2)", "4 cells"));
  const CsvFile file("a,b\nx,y\nz\n");
  EXPECT_THROW(inspect_table(file.path()), InputError);
}

TEST(Refusals, ABadQuoteIsNamedWhereItOpens) {
  EXPECT_THAT(refusal("a,b\n1,\"2\n3,4\n"), says("line 2, column 2", "never closed"));
  EXPECT_THAT(refusal("\"a,b\n1,2\n"), says("line 1, column 1", "never closed"));
  EXPECT_THAT(refusal("a,b\n1,\"2\"3\n"), says("line 2, column 2", "follows a closing quote"));
}

TEST(Refusals, ABadCellIsNamedButNeverShown) {
  for (const auto& [cell, cause] : {std::pair{"secret", "not a number"},
                                    {"12kg", "not a number"},
                                    {"N/A", "missing"},
                                    {"NaN", "missing"},
                                    {"-Inf", "not finite"},
                                    {"7e999", "too large"},
                                    {"5.000001", "outside its bounds [-5, 5]"}}) {
    const std::string bytes = std::string("Title\r\n\r\n\"a\r\na\",b\r\n1,2\r\n\r\n3,") + cell;
    EXPECT_THAT(refusal(bytes, {.bounds = {-5, 5}}),
                AllOf(says("row 2 (line 7), column 'b'", cause), Not(HasSubstr(cell))));
  }
  EXPECT_THAT(refusal("a,b\n1,\n"), says("row 1 (line 2), column 'b'", "is empty"));
}

TEST(Refusals, AValueMustFitItsType) {
  EXPECT_THAT(refusal("a\n1.5\n", {.kind = Kind::integer}), says("line 2", "whole number"));
  EXPECT_THAT(refusal("a\n6\n", {.kind = Kind::integer, .bounds = {0, 5}}),
              says("line 2", "bounds"));
  EXPECT_THAT(refusal("a\n1e15\n", {.fraction_bits = 16}), says("line 2", "16 fraction bits"));
}

TEST(Refusals, TheRowsOfOneColumnNeverShift) {
  EXPECT_THAT(refusal("a\n1\n\n2\n"), says("row 2 (line 3)", "missing value"));
  EXPECT_THAT(refusal("a\r1\r\r2\r"), says("row 2 (line 3)", "missing value"));
  EXPECT_THAT(refusal("a\n\n1\n2\n"), says("row 1 (line 2)", "missing value"));
  EXPECT_THAT(refusal("a\n1\n\"\"\n"), says("row 2 (line 3)", "is empty"));
  EXPECT_THAT(refusal("a\nNA\n1\n"), says("row 1 (line 2)", "missing"));
  EXPECT_THAT(refusal("a\nunwell\n1\n2\n"), says("line 2", "either the header"));
}

TEST(Refusals, AFileWithTwoReadingsIsNotGuessedAt) {
  for (const char* bytes : {"a,b\n\"1,234\",5\n", "a;b\n1.234;5\n", "a\n1,234\n", "a\n1.230\n987\n",
                            "a;b;c\n1.234;0,5;0.5\n"}) {
    EXPECT_THAT(refusal(bytes), says("(line 2), column 'a'", "thousands separator")) << bytes;
  }
  EXPECT_THAT(refusal("a;b\n1.5;1\n2,5;2\n"), says("(line 3), column 'a'", "line 2 has '.'"));
  EXPECT_THAT(refusal("a,b;c\nx,y;z\n"), says("equally well", "`separator`"));
}

TEST(Refusals, InputPastALimitIsALimitError) {
  const std::string longest(1 << 20, 'x');
  EXPECT_THAT(refusal("a,b\n1," + longest), HasSubstr("not a number"));
  EXPECT_THAT(refusal<LimitError>("a,b\n1," + longest + "x"), says("line 2, column 2", "1048576"));
  EXPECT_THAT(refusal<LimitError>("a" + std::string(1 << 16, ',')), HasSubstr("65536 columns"));
  std::string row = "sep=,\n";
  for (int cell = 0; cell < 17; ++cell) row += longest + ",";
  EXPECT_THAT(refusal<LimitError>(row), says("line 2", "16777216"));
}

TEST(Refusals, ADamagedFileIsReadConsistentlyOrRefused) {
  constexpr std::string_view alphabet = ",;\t\"\r\n .-e01a#\xC3\xFF";
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes = "Title\n\na,\"b\"\n1.5,-2\n\"1,234\",3e2\n";
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      const std::size_t position = random() % bytes.size();
      const std::size_t removed = random() % 4;
      bytes.replace(position, removed, 1, alphabet[random() % alphabet.size()]);
    }
    const CsvFile file(bytes);
    try {
      const Shape shape = read_columns({file.path()}, {}).shape();
      const TableInfo info = inspect_table(file.path());
      EXPECT_EQ(shape, Shape({info.rows, std::ssize(info.columns)})) << bytes;
      ++accepted;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr(file.path())) << bytes;
    }
  }
  EXPECT_GT(accepted, 50);
}

}  // namespace
}  // namespace mpc
