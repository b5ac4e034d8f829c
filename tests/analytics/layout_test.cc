#include "analytics/joint/layout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analytics/data_folder.h"
#include "tercet/error.h"

namespace mpc::analytics {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Lays out files 0.csv, 1.csv, ... with these contents.
Layout layout_of(const std::vector<std::string>& contents) {
  const DataFolder folder;
  std::vector<std::string> paths;
  paths.reserve(contents.size());
  for (const std::string& text : contents) {
    paths.push_back(folder.write(std::to_string(paths.size()) + ".csv", text));
  }
  Session session = Session::simulate();
  return lay_out(session, paths);
}

std::string zeros(int rows, int columns, const std::string& prefix) {
  std::string text = prefix + "0";
  std::string row = "\n0";
  for (int i = 1; i < columns; ++i) {
    text += "," + prefix + std::to_string(i);
    row += ",0";
  }
  for (int i = 0; i < rows; ++i) text += row;
  return text;
}

TEST(Layout, StacksFilesWithTheSameColumnsInAnyOrderAndCase) {
  const Layout layout = layout_of({"a,b\n1,2\n", "B, a\n1,2\n3,4\n"});
  EXPECT_TRUE(layout.stacked);
  EXPECT_EQ(layout.rows, 3);
  EXPECT_THAT(layout.columns, ElementsAre("a", "b"));
  EXPECT_THAT(column_owners(layout, "b"), ElementsAre(0, 1));
}

TEST(Layout, LaysOtherFilesSideBySideAndDealsThemToThePartiesInTurn) {
  const Layout layout = layout_of({"a,b\n1,2\n", "c\n1\n", "d\n1\n", "e\n1\n"});
  EXPECT_FALSE(layout.stacked);
  EXPECT_EQ(layout.rows, 1);
  EXPECT_EQ(column_position(layout, "D"), 3);
  EXPECT_THAT(column_owners(layout, "d"), ElementsAre(2));
  EXPECT_THAT(column_owners(layout, "e"), ElementsAre(0));
}

TEST(Layout, RefusesFilesThatShareOnlySomeColumns) {
  EXPECT_THAT([] { layout_of({"id,a\n1,2\n", "id,b\n1,2\n"}); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("0.csv and "), HasSubstr("column 'id'"),
                                              HasSubstr("1.csv has no column 'a'"))));
}

TEST(Layout, RefusesUnequalRowCountsSideBySide) {
  EXPECT_THAT(
      [] { layout_of({"a\n1\n2\n", "b\n1\n2\n", "c\n1\n2\n3\n"}); },
      ThrowsMessage<InputError>(AllOf(HasSubstr("0.csv has 2 rows"), HasSubstr("2.csv has 3"))));
}

TEST(Layout, ListsTheColumnsWhenOneIsNotFound) {
  EXPECT_THAT([] { column_position(layout_of({"a,b\n1,2\n"}), "c"); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("'c'"), HasSubstr("a, b"))));
}

TEST(Layout, RefusesDataPastItsLimits) {
  EXPECT_THAT([] { layout_of(std::vector<std::string>(101, "a\n1\n")); },
              ThrowsMessage<LimitError>(HasSubstr("101 files")));
  EXPECT_THAT([] { layout_of({zeros(1, 250, "a"), zeros(1, 251, "b")}); },
              ThrowsMessage<LimitError>(HasSubstr("501 columns")));
  EXPECT_THAT([] { layout_of({zeros(500'000, 1, "a"), zeros(500'001, 1, "a")}); },
              ThrowsMessage<LimitError>(HasSubstr("1000001 rows")));
  EXPECT_THAT([] { layout_of({zeros(20'001, 500, "a")}); },
              ThrowsMessage<LimitError>(HasSubstr("10000500 cells")));
}

}  // namespace
}  // namespace mpc::analytics
