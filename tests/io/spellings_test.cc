#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "io/csv_file.h"
#include "mpc/io/columns/columns.h"
#include "mpc/io/names.h"

namespace mpc {
namespace {

using ::testing::ElementsAre;

void expect_table(const std::string& bytes, const std::vector<std::string>& columns,
                  const std::vector<double>& values) {
  SCOPED_TRACE(bytes.substr(0, 200));
  const CsvFile file(bytes);
  const TableInfo info = inspect_table(file.path());
  EXPECT_EQ(info.columns, columns);
  EXPECT_EQ(info.rows, values.size() / columns.size());
  EXPECT_EQ(read_columns({file.path()}, {}), Array({info.rows, std::ssize(columns)}, values));
}

void expect_clean_table(const std::vector<std::string>& files) {
  for (const std::string& bytes : files) expect_table(bytes, {"a", "b"}, {1.5, -2, 1234, 0.25});
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(Spellings, AnyLineEndIsRead) {
  expect_clean_table({"a,b\n1.5,-2\n1234,0.25\n", "a,b\r\n1.5,-2\r\n1234,0.25\r\n",
                      "a,b\r1.5,-2\r1234,0.25\r", "a,b\r\n1.5,-2\n1234,0.25"});
  expect_table("a\r\r\n1\r\r\n2\r\r\n", {"a"}, {1, 2});
}

TEST(Spellings, AStatedFormatSettlesWhatAFileLeavesOpen) {
  const auto stating = [](std::string_view bytes, const CsvFormat& format) {
    const CsvFile file(bytes);
    return read_columns({.path = file.path(), .format = format}, {}).values();
  };
  EXPECT_THAT(stating("a;b\n1,250;2\n", {.decimal = ','}), ElementsAre(1.25, 2));
  EXPECT_THAT(stating("a;b\n1,250;2\n", {.decimal = '.'}), ElementsAre(1250, 2));
  EXPECT_THAT(stating("a,b\n1.250,2\n", {.decimal = ','}), ElementsAre(1250, 2));
  EXPECT_THAT(stating("body mass\n3 750\n", {.separator = ' '}), ElementsAre(3, 750));
  EXPECT_THAT(stating("body mass\n3 750\n", {.separator = '\0'}), ElementsAre(3750));
  EXPECT_THAT(stating("Title\n\na:b\n1:2\n", {.separator = ':'}), ElementsAre(1, 2));
  EXPECT_THAT(stating("sep=;\na;b\n1;2\n", {.separator = ';'}), ElementsAre(1, 2));
}

TEST(Spellings, GzipIsUnpacked) {
  expect_clean_table({gzipped("a,b\n1.5,-2\n1234,0.25\n"),
                      gzipped("a;b\n1,5;-2\n12") + gzipped("34;0,25"),
                      gzipped(utf16(u"\uFEFFa\tb\r\n1.5\t-2\r\n1234\t0.25\r\n", false))});
  std::string text = "é\n";
  for (int i = 0; i < 50'000; ++i) text += "−1\n";
  expect_table(gzipped(text), {"é"}, std::vector(50'000, -1.0));
}

TEST(Spellings, RunsOfSpacesSeparateWhereNothingElseDoes) {
  expect_clean_table(
      {"a b\n1.5 -2\n1234 0.25\n", "     a      b \r\n   1.5     -2 \r\n  1234   0.25 \r\n",
       "\"a\" \"b\"\n1,5 -2\n1234 \t0,25\n", "Results of the trial, 2024\na b\n1.5 -2\n1234 0.25\n",
       "My data\n\na b\n1.5 -2\n1234 0.25\n", "a, b\n1.5, -2\n1234, 0.25\n"});
  expect_table("\"body mass\" b\n3750 1\n", {"body mass", "b"}, {3750, 1});
  expect_table("sep= \na b\n3 750\n", {"a", "b"}, {3, 750});
  expect_table("\"body mass\"\n3 750\n", {"body mass"}, {3750});
  expect_table("body mass\n3 750\n4 200\n987\n", {"body mass"}, {3750, 4200, 987});
  expect_table("body mass\n3750\n", {"body mass"}, {3750});
}

TEST(Spellings, TheSeparatorIsDetectedOrStated) {
  expect_clean_table({"a;b\n1.5;-2\n1234;0.25\n", "a\tb\n1.5\t-2\n1234\t0.25\n",
                      "a|b\n1.5|-2\n1234|0.25\n", "sep=:\na:b\n1.5:-2\n1234:0.25\n",
                      "a,\tb\n1.5,\t-2\n1234,\t0.25\n"});
  expect_table("mass, kg;b\n1,5;2\n3,5;4\n", {"mass, kg", "b"}, {1.5, 2, 3.5, 4});
}

TEST(Spellings, DecimalCommasAndThousandsSeparatorsAreRead) {
  expect_clean_table({"a;b\n1,5;-2\n1234;0,25\n", "a;b\n1,5;-2\n1.234;0,25\n",
                      "a\tb\n1,5\t-2\n1 234\t0,25\n", "a,b\n1.5,-2\n\"1,234\",0.25\n",
                      "a,b\n\"1,5\",-2\n1234,\"0,25\"\n"});
}

TEST(Spellings, TheRestOfTheFileSettlesADoubtfulMark) {
  expect_table("a;b\n1.234;0,5\n", {"a", "b"}, {1234, 0.5});
  expect_table("a;b\n1.234;0.5\n", {"a", "b"}, {1.234, 0.5});
  expect_table("a;b\n1,234;0,5\n", {"a", "b"}, {1.234, 0.5});
  expect_table("a,b\n1.234,5\n", {"a", "b"}, {1.234, 5});
  expect_table("a,b\n\"1,230\",5\n987,6\n", {"a", "b"}, {1230, 5, 987, 6});
}

TEST(Spellings, TheCellThatSettlesAMarkMayBeTheLast) {
  std::string bytes = "a\n";
  for (int row = 0; row < 20'000; ++row) bytes += "1.234\n";
  std::vector<double> values(20'000, 1234);
  values.push_back(0.5);
  expect_table(bytes + "0,5\n", {"a"}, values);
}

TEST(Spellings, QuotesAndPaddingAreRemoved) {
  expect_clean_table({"\"a\",\"b\"\n\"1.5\",\"-2\"\n\"1234\",\"0.25\"",
                      " a , \" b\" \n 1.5 , \" -2 \" \n1234\u00A0,\u00A00.25\n"});
  expect_table("\"body\r\nmass\",\"\"\"b\"\"\"\n1,2\n", {"body mass", "\"b\""}, {1, 2});
}

TEST(Spellings, TitlesAreSkipped) {
  for (const std::string title : {"Report\n", "Report,\n,\n", "Report\n\"\"\n", "Report, draft\n\n",
                                  "# from, to\n", "\"Big\" report\nSecond line\n\n", "2024\n\n"}) {
    expect_clean_table({title + "a,b\n1.5,-2\n1234,0.25\n"});
  }
  expect_table("Report, 2024\na;b\n1,5;2\n3,5;4\n", {"a", "b"}, {1.5, 2, 3.5, 4});
  expect_table("Year,2024\na,b,c,d\n1,2,3,4\n", {"a", "b", "c", "d"}, {1, 2, 3, 4});
}

TEST(Spellings, BlankRowsEmptyColumnsAndRowNumbersAreSkipped) {
  expect_clean_table({"\n\na,b\n\n1.5,-2\n,\n  \n1234,0.25\n\n\n", "a,b,,\n1.5,-2,,\n1234,0.25\n",
                      "a,b\n1.5,-2,\n1234,0.25,\n", ",,\n,a,b\n,1.5,-2\n,1234,0.25\n",
                      ",a,b\n0,1.5,-2\n1,1234,0.25\n",
                      "\"\",a,b\n\"1\",1.5,-2\n\"2\",1234,0.25\n"});
}

TEST(Spellings, OneColumnNeedsNoSeparator) {
  for (const std::string bytes :
       {"a\n1.5\n2\n3.5\n\n\n", "a\n1,5\n2\n3,5\n", "a;\n1,5;\n2;\n3,5;\n",
        ",a\n0,1.5\n1,2\n2,3.5\n", "Report\n\na\n1.5\n2\n3.5\n", "Report\n\"\"\na\n1.5\n2\n3.5\n",
        "# Report\na\n1.5\n2\n3.5\n", "Report, draft\n\na\n1,5\n2\n3,5\n",
        "Report, 2024\n\na\n1,5\n2\n3,5\n"}) {
    expect_table(bytes, {"a"}, {1.5, 2, 3.5});
  }
}

TEST(Spellings, EachEncodingGivesTheSameNames) {
  for (const std::string& bytes : std::vector<std::string>{
           "größe,€\n1,2\n", "\xEF\xBB\xBFgröße,€\n1,2\n", "gr\366\337e,\200\n1,2\n",
           utf16(u"\uFEFFgröße,€\n1,2\n", false), utf16(u"\uFEFFgröße\t€\r\n1\t2\r\n", true),
           utf16(u"größe,€\n1,2\n", false), utf16(u"größe,€\n1,2\n", true)}) {
    expect_table(bytes, {"größe", "€"}, {1, 2});
  }
}

TEST(Spellings, ABlockMayEndAnywhereInARow) {
  // Padding slides a quote, a three-byte character and a CR LF across the 64 KiB mark.
  for (std::size_t padding = 65'500; padding < 65'540; ++padding) {
    expect_table(std::string(padding, ' ') + "\"€\"\"\"\r\n\"−1\"\r\n23\r\n", {"€\""}, {-1, 23});
  }
}

TEST(Spellings, ColumnsComeInTheOrderAskedForWhateverTheirCase) {
  const CsvFile file("Name,Age,Body  Mass\n\"Doe,\nJ\",31,70.5\nRoe,NA,80\n");
  EXPECT_THAT(read_columns({file.path(), {"body mass", " BODY MASS"}}, {}).values(),
              ElementsAre(70.5, 70.5, 80, 80));
  EXPECT_EQ(inspect_table(file.path()).rows, 2);
}

TEST(Spellings, NamesMatchUpToCaseAndSpacing) {
  EXPECT_TRUE(same_name(" Größe\u00A0(KG)", "GRÖSSE (kg)"));
  EXPECT_TRUE(same_name("ŁÓDŹ ΒΆΡΟΣ ВЁС", "łódź βάρος вёс"));
  EXPECT_FALSE(same_name("a b", "ab"));
  EXPECT_FALSE(same_name("âge", "age"));
  EXPECT_FALSE(same_name("×", "÷"));
}

TEST(Spellings, IntegersStayExact) {
  const CsvFile file("n\n9007199254740993\n-9223372036854775808\n12.0\n");
  EXPECT_THAT(read_columns({file.path()}, {.kind = Kind::integer}).integers(),
              ElementsAre(9007199254740993, INT64_MIN, 12));
}

}  // namespace
}  // namespace mpc
