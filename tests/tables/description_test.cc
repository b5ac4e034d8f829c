#include "analytics/describe/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "analytics/data_folder.h"
#include "analytics/recipes/outcomes.h"
#include "analytics/recipes/recipe.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "support/errors.h"
#include "support/reference_data.h"

namespace mpc::analytics {
namespace {

using mpc::testing::fails_with;
using mpc::testing::reference_data;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Texts = std::vector<std::string>;

constexpr OrderStatistics all_statistics{.min = true, .max = true, .median = true};

DescribeOutcome opened_for(const Texts& contents, DescribeOptions options) {
  const DataFolder folder;
  options.files = folder.write_all(contents);
  Session session = Session::simulate({.seed = 7});
  DisclosureLog disclosure_log(session);
  return run_description(disclosure_log, options);
}

DescribeReport described(const Texts& contents, const DescribeOptions& options = {}) {
  return report_of(opened_for(contents, options));
}

Texts dealt(const std::string& header, const Texts& rows) {
  Texts files(std::min<std::size_t>(3, rows.size()), header + '\n');
  for (std::size_t i = 0; i < rows.size(); ++i) files[i % files.size()] += rows[i] + '\n';
  return files;
}

// By two passes in long double.
Figures figures_of(std::vector<double> values) {
  std::ranges::sort(values);
  const auto n = static_cast<long double>(values.size());
  long double shift = 0;
  long double squares = 0;
  for (const long double value : values) shift += (value - values[0]) / n;
  for (const long double value : values) squares += std::pow(value - values[0] - shift, 2);
  Figures figures{.count = std::ssize(values),
                  .mean = static_cast<double>(values[0] + shift),
                  .min = values.front(),
                  .max = values.back(),
                  .median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2};
  if (values.size() > 1) figures.deviation = static_cast<double>(std::sqrt(squares / (n - 1)));
  return figures;
}

TEST(Describe, GivesEachNistSetItsCertifiedMeanAndDeviation) {
  const std::filesystem::path folder = reference_data("nist");
  if (!exists(folder)) GTEST_SKIP() << "TERCET_REFERENCE_DATA lacks this set";
  int sets = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    std::ifstream file(path);
    Texts values;
    std::map<std::string, double> certified;
    for (std::string line; std::getline(file, line);) {
      if (is_number(line)) values.push_back(line);
      const bool mean = line.starts_with("Sample Mean") || line.starts_with("mean");
      if (mean || line.starts_with("Sample Standard") || line.starts_with("standardDeviation")) {
        certified[mean ? "mean" : "std"] = std::stod(line.substr(line.find_last_of(":=") + 1));
      }
    }
    const Figures got = described(dealt("y", values), {.min_group = 3}).whole[0].value();
    EXPECT_NEAR(got.mean / certified.at("mean"), 1, 1e-12) << path;
    EXPECT_NEAR(got.deviation.value() / certified.at("std"), 1, 1e-7) << path;
    ++sets;
  }
  EXPECT_GE(sets, 8);
}

TEST(Describe, GivesThePenguinsTheirFigures) {
  const std::filesystem::path folder = reference_data("penguins");
  if (!exists(folder)) GTEST_SKIP() << "TERCET_REFERENCE_DATA lacks this set";
  for (const auto& [name, mass] :
       {std::pair{"penguins.csv", "body_mass_g"}, std::pair{"penguins_raw.csv", "Body Mass (g)"}}) {
    std::ifstream file(folder / name);
    Texts lines;
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    const DescribeReport report =
        described(dealt(lines[0], {lines.begin() + 1, lines.end()}),
                  {.columns = {mass}, .by = "species", .statistics = {.median = true}});
    const Figures all = report.whole.at(0).value();
    EXPECT_EQ(all.count, 342);
    EXPECT_NEAR(all.mean, 4201.754386, 1e-6);
    EXPECT_NEAR(all.deviation.value(), 801.954536, 1e-6);
    EXPECT_EQ(all.median, 4050);
    const std::array species{std::tuple{"Adelie", 151, 3700.662252},
                             std::tuple{"Chinstrap", 68, 3733.088235},
                             std::tuple{"Gentoo", 123, 5076.016260}};
    ASSERT_EQ(report.groups.size(), species.size());
    for (std::size_t i = 0; i < species.size(); ++i) {
      const auto& [label, count, mean] = species.at(i);
      EXPECT_THAT(report.groups[i].value, ::testing::StartsWith(label));
      EXPECT_EQ(report.groups[i].figures[0].value().count, count);
      EXPECT_NEAR(report.groups[i].figures[0].value().mean, mean, 1e-6);
    }
  }
}

TEST(Describe, KeepsSixDigitsOfAMeanOrADeviationThatIsAHundredMillionthOfTheValues) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  std::vector<std::vector<double>> columns;
  Texts header;
  for (int power = -6; power <= 15; ++power) {
    const double size = std::pow(10.0, power);
    std::vector<double> narrow;
    std::vector<double> balanced;
    for (int i = 0; i < 30; ++i) {
      narrow.push_back(-size * (1 - 2e-8 * (1 + unit(random))));
      balanced.push_back(i % 2 == 0 ? size * unit(random) : 2e-8 * size - balanced.back());
    }
    columns.insert(columns.end(), {narrow, balanced});
    header.insert(header.end(), {fmt::format("n{}", power), fmt::format("b{}", power)});
  }
  Texts rows(30);
  for (const std::vector<double>& column : columns) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] += fmt::format("{}{:.17e}", rows[i].empty() ? "" : ",", column[i]);
    }
  }
  const DescribeReport report = described(dealt(fmt::format("{}", fmt::join(header, ",")), rows));
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Figures got = report.whole.at(j).value();
    const Figures expected = figures_of(columns[j]);
    EXPECT_NEAR(got.mean / expected.mean, 1, 1e-7) << header[j];
    EXPECT_NEAR(got.deviation.value() / expected.deviation.value(), 1, 1e-7) << header[j];
  }
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST(Describe, WarnsOfSmallValuesAndRefusesThoseThatItCannotHold) {
  EXPECT_THAT(described({"x\n1e-19\n2e-19\n"}, {.min_group = 1}).warnings,
              ElementsAre(HasSubstr("'x'")));
  EXPECT_THAT([] { described({"x\n1e-25\n0\n"}); }, fails_with<InputError>("'x'", "count as 0"));
  EXPECT_THAT([] { described({"x\n1\n-2e20\n"}); }, fails_with<InputError>("row 2", "1.5e+20"));
}

// A row of the joint table: its group or "", and a value or none for each of x and y.
struct Row {
  std::string group;
  std::array<std::optional<double>, 2> values;
  std::string person;
};

enum class Arrangement : char { stacked, side_by_side, joined };

class RandomTables {
 public:
  RandomTables(unsigned seed, Arrangement arrangement) : random_(seed) {
    const int count = 1 + pick(25);
    for (int i = 0; i < count; ++i)
      rows.push_back({group(), {value(), value()}, std::to_string(i)});
    if (arrangement == Arrangement::joined) {
      join();
      return;
    }
    Texts lines;
    files = {"g,x\n", "Y,note\n"};
    for (const auto& [g, v, person] : rows) {
      lines.push_back(fmt::format("{},{},{},text", g, cell(v[0]), cell(v[1])));
      files[0] += fmt::format("{},{}\n", g, cell(v[0]));
      files[1] += fmt::format("{},text\n", cell(v[1]));
    }
    if (arrangement == Arrangement::stacked) files = dealt("g,x,y,note", lines);
  }

  Texts files;
  std::vector<Row> rows;

 private:
  int pick(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }
  std::string group() { return Texts{"", "a", "a", "a", "A", "007", "7", "none"}.at(pick(8)); }
  std::optional<double> value() {
    return pick(5) == 0 ? std::nullopt : std::optional((pick(9) - 4) * 0.25);
  }
  static std::string cell(std::optional<double> x) { return x ? fmt::format("{}", *x) : "NA"; }

  // The keys of x's file repeat or are missing, and each of the others lacks some.
  void join() {
    files = {"g,id\n,spare\n", "id,x\n", "Y,ID\n1,spare\n"};
    std::map<std::string, Row> known;
    for (const std::string key : {"7", "007", "07", "k", "K", "x y"}) {
      const Row row{group(), {std::nullopt, value()}, key};
      const bool first = pick(5) > 0;
      const bool last = pick(5) > 0;
      if (first) files[0] += fmt::format("{},{}\n", row.group, key);
      if (last) files[2] += fmt::format("{},{}\n", cell(row.values[1]), key);
      if (first && last) known[key] = row;
    }
    files[0] += "a,\na,NA\n";
    files[2] += "1,\n1,NA\n";
    for (const Row& own : std::exchange(rows, {})) {
      const std::string key = Texts{"7", "007", "07", "k", "K", "x y", "NA"}.at(pick(7));
      files[1] += fmt::format("{},{}\n", key, cell(own.values[0]));
      if (!known.contains(key)) continue;
      rows.push_back(known[key]);
      rows.back().values[0] = own.values[0];
    }
  }

  std::mt19937 random_;
};

void expect_figures(const std::optional<Figures>& got, const std::vector<double>& values,
                    const std::vector<double>& ordered, bool shown,
                    const OrderStatistics& statistics) {
  ASSERT_EQ(got.has_value(), shown);
  if (!got) return;
  const Figures expected = figures_of(values);
  EXPECT_EQ(got->count, expected.count);
  EXPECT_NEAR(got->mean, expected.mean, 1e-15);
  EXPECT_NEAR(got->deviation.value_or(-1), expected.deviation.value_or(-1), 1e-15);
  const Figures ends = ordered.empty() ? Figures() : figures_of(ordered);
  EXPECT_EQ(got->min, statistics.min ? ends.min : std::nullopt);
  EXPECT_EQ(got->max, statistics.max ? ends.max : std::nullopt);
  EXPECT_EQ(got->median, statistics.median ? ends.median : std::nullopt);
}

void expect_report(const DescribeReport& report, const std::vector<Row>& rows) {
  using People = std::set<std::string>;
  const auto enough = [&](const People& people) { return std::ssize(people) >= report.min_group; };
  std::map<std::string, People> members;
  for (const Row& row : rows) {
    if (report.by && !row.group.empty()) members[row.group].insert(row.person);
  }
  std::erase_if(members, [&](const auto& group) { return !enough(group.second); });
  ASSERT_EQ(report.groups.size(), members.size());
  for (std::size_t j = 0; j < 2; ++j) {
    std::vector<double> all;
    People everyone;
    std::map<std::string, std::vector<double>> grouped;
    std::map<std::string, People> people;
    for (const Row& row : rows) {
      if (!row.values.at(j)) continue;
      const std::string group = report.by ? row.group : "";
      all.push_back(row.values.at(j).value());
      everyone.insert(row.person);
      grouped[group].push_back(all.back());
      people[group].insert(row.person);
    }
    std::vector<double> ordered;
    People rest;
    for (const auto& [group, own] : people) {
      if (enough(own)) std::ranges::copy(grouped[group], std::back_inserter(ordered));
      if (!enough(own) || group.empty()) rest.insert(own.begin(), own.end());
    }
    for (const auto& [value, figures] : report.groups) {
      EXPECT_TRUE(members.contains(value)) << value;
      expect_figures(figures.at(j), grouped[value], grouped[value], enough(people[value]),
                     report.statistics);
    }
    expect_figures(report.whole.at(j), all, ordered,
                   enough(everyone) && (rest.empty() || enough(rest)), report.statistics);
  }
}

class DescribeRandom : public ::testing::TestWithParam<Arrangement> {};
INSTANTIATE_TEST_SUITE_P(, DescribeRandom,
                         ::testing::Values(Arrangement::stacked, Arrangement::side_by_side,
                                           Arrangement::joined));

TEST_P(DescribeRandom, MatchesTheCleartext) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const RandomTables tables(seed, GetParam());
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, fmt::join(tables.files, "\n")));
    DescribeOptions options{
        .columns = {"x", "y"},
        .statistics = {.min = seed % 3 > 0, .max = true, .median = seed % 2 == 0},
        .min_group = 1 + seed % 3};
    if (seed % 4 > 0 || seed == 8) options.by = "g";
    if (GetParam() == Arrangement::joined) options.key = "id";
    expect_report(described(tables.files, options), tables.rows);
  }
}

TEST(Describe, AJoinWithoutMatchesHasNoFigures) {
  const DescribeReport report =
      described({"id,x\n1,1\n2,2\n", "id,g\n01,a\n02,a\n"},
                {.key = "id", .by = "g", .statistics = all_statistics, .min_group = 1});
  EXPECT_FALSE(report.whole.at(0));
  EXPECT_THAT(report.groups, IsEmpty());
}

TEST(Describe, OpensNothingOfASmallGroupNorWhatWouldGiveItAway) {
  const Texts large{"big,1", "big,2", "big,3", "big,4", "big,5"};
  const auto beside = [&](const Texts& small, bool median) {
    Texts rows = large;
    std::ranges::copy(small, std::back_inserter(rows));
    return opened_for(dealt("g,x", rows),
                      {.by = "g", .statistics = {.min = true, .max = true, .median = median}});
  };
  for (const bool median : {false, true}) {
    const DescribeOutcome one = beside({"ceo,900", "ceo,950", "cfo,7"}, median);
    const DescribeOutcome other = beside({"a,-1", "NA,0.5", "zz,NA"}, median);
    EXPECT_EQ(one.words, other.words);
    EXPECT_EQ(one.labels, other.labels);
    EXPECT_THAT(std::span(one.labels).subspan(text_words), Each(0));
    EXPECT_FALSE(report_of(one).whole.at(0));
    EXPECT_THAT(report_of(one).groups, ElementsAre(Field(&Group::value, "big")));
  }
}

TEST(Describe, CountsTheRowsOfOneKeyOnceTowardsTheLeastGroup) {
  const Texts files{"id,pay\nceo,900\na,1\nb,2\nc,3\nd,4\n",
                    "id,kind,hours\na,new,1\nb,new,1\nc,new,1\nd,new,1\nceo,trip,1\nceo,trip,2\nb,"
                    "old,1\na,old,1\na,old,1\n"};
  const DescribeReport report = described(files, {.key = "id", .by = "kind", .min_group = 2});
  ASSERT_THAT(report.groups, ElementsAre(Field(&Group::value, "new"), Field(&Group::value, "old")));
  EXPECT_EQ(report.groups[1].figures[0].value().count, 3);
  EXPECT_FALSE(report.whole[1]);
  EXPECT_FALSE(report.whole[0]);
  EXPECT_FALSE(described(files, {.key = "id", .min_group = 6}).whole[0]);
}

TEST(Describe, CountsPeopleByKeyInOneFileAndAcrossStackedFiles) {
  const Texts rows{"ann,alone,90", "ann,alone,91", "ann,alone,92", "a,three,1",
                   "b,three,2",    "c,three,3",    "c,three,6",    "a,gaps,1",
                   "b,gaps,NA",    "c,gaps,1",     "c,gaps,2"};
  for (const Texts& files :
       {Texts{fmt::format("id,g,x\n{}\n", fmt::join(rows, "\n"))}, dealt("id,g,x", rows)}) {
    const DescribeReport report = described(files, {.key = "id", .by = "g", .min_group = 3});
    ASSERT_THAT(report.groups,
                ElementsAre(Field(&Group::value, "gaps"), Field(&Group::value, "three")));
    EXPECT_FALSE(report.groups[0].figures[0]);
    EXPECT_EQ(report.groups[1].figures[0].value().mean, 3);
    EXPECT_TRUE(described(files, {.key = "id", .min_group = 4}).whole[0]);
    EXPECT_FALSE(described(files, {.key = "id", .min_group = 5}).whole[0]);
  }
}

TEST(Describe, ProposesToReadTheColumnsThatMayBeAForgottenKey) {
  const Proposal proposal = propose(DescribeOptions{.files = {"a", "b"}, .columns = {"x", "y"}},
                                    {{{"id", "x"}, 9}, {{"y", "patient"}, 9}}, {});
  EXPECT_THAT(proposal.columns, ElementsAre(ElementsAre("x", "id"), ElementsAre("y", "patient")));
}

TEST(Describe, NeverCountsARecordTwiceNorLeavesAFileOut) {
  EXPECT_THAT(
      [] {
        described({"id,age,x\n1,1,1\n", "id,age,y\n1,1,1\n"}, {.key = "id", .columns = {"age"}});
      },
      fails_with<InputError>("both have a column 'age'"));
  EXPECT_THAT([] { described({"g,x\n1,1\n", "g,xx\n1,1\n"}, {.columns = {"x"}}); },
              fails_with<InputError>("1.csv has no column 'x'"));
  const std::vector<TableInfo> tables(2, {.columns = {"x"}, .rows = 3});
  EXPECT_THAT([&] { propose(DescribeOptions{.files = {"a:t", "a:t"}}, tables, {}); },
              fails_with<InputError>("twice"));
}

TEST(Describe, GivesEachColumnItsOwnFiguresWhenTheyTakeSeveralRuns) {
  const DataFolder folder;
  const DescribeOptions options{
      .files = folder.write_all({"id,a,b\n1,1,10\n2,3,30\n", "id,g,c\n2,x,300\n1,y,100\n"}),
      .key = "id",
      .by = "g",
      .statistics = {.max = true},
      .min_group = 1};
  Session session = Session::simulate({.seed = 7});
  DisclosureLog disclosure_log(session);
  DescriptionPlan plan =
      plan_description(options, lay_out(session, options.files, {}, selection_of(options)));
  plan.columns_at_once = 2;
  const DescribeReport report =
      report_of(run_description(disclosure_log, plan, options.on_progress));
  for (int j = 0; j < 3; ++j) {
    EXPECT_EQ(report.whole.at(j).value().mean, 2 * std::pow(10, j));
    EXPECT_EQ(report.groups.at(1).figures.at(j).value().max, std::pow(10, j));
  }
}

TEST(Describe, OpensTheSameWordsHoweverTheRowsAreDealt) {
  const DescribeOptions options{.min_group = 1};
  EXPECT_EQ(opened_for({"x\n0.1\n-0.7\n", "x\n1e9\n", "x\n-0.3\n"}, options).words,
            opened_for({"x\n0.1\n", "x\n-0.7\n-0.3\n1e9\n"}, options).words);
}

TEST(Describe, StreamsWhatItCanTotalAndRefusesTooManyRowsOtherwise) {
  const std::vector<TableInfo> tables(2, {.columns = {"g", "x"}, .rows = 10'000'000});
  DescribeOptions options{.files = {"a", "b"}, .by = "g", .statistics = {.min = true}};
  EXPECT_LT(propose(options, tables, {}).memory, 100'000'000);
  options.statistics.median = true;
  EXPECT_THAT([&] { propose(options, tables, {}); }, fails_with<LimitError>("1000000"));
}

TEST(Describe, SkipsTextButNeverAColumnOfNumbersWithABadCell) {
  EXPECT_THAT(described({"name,x\nAda,1\nBo,2\n3,4\n"}).skipped, ElementsAre("name"));
  EXPECT_THAT([] { described({"x\n1\n2kg\n3\n"}); }, fails_with<InputError>("row 2", "'x'"));
  EXPECT_THAT([] { described({"a,x\n1,1\n", "a,x\n2,low\n"}); },
              fails_with<InputError>("1.csv", "'x'"));
  EXPECT_THAT([] { described({"a,b\nx,y\n"}); }, fails_with<InputError>("no column of numbers"));
  EXPECT_THAT([] { described({"id,x\n1,1\n"}, {.key = "id", .by = "ID"}); },
              fails_with<InputError>("never opened"));
}

TEST(Describe, RefusesARowOfTotalsButNotACategoryOfThatName) {
  EXPECT_THAT([] { described({"id,x\na,1\nb,2\nTOTAL,3\n"}); },
              fails_with<InputError>("row 3", "a total"));
  EXPECT_EQ(
      described({"kind,x\ntotal,1\npartial,2\ntotal,3\n"}, {.min_group = 1}).whole[0].value().count,
      3);
}

TEST(Describe, IgnoresHowAccentsAreEncodedAndWarnsOfOtherSpellings) {
  const DescribeOptions options{.key = "n\u00ba\u00e9", .by = "g", .min_group = 1};
  const DescribeReport report = described(
      {"N\u00baE\u0301,g\nZoe\u0308,e\u0301\nAl,\u00e9\n", "n\u00ba\u00e9,x\nZo\u00eb,1\nAl,3\n"},
      options);
  ASSERT_THAT(report.groups, ElementsAre(Field(&Group::value, "\u00e9")));
  EXPECT_EQ(report.groups[0].figures[0].value().mean, 2);
  EXPECT_THAT(report.warnings, IsEmpty());
  for (const char* other : {"g,x\n1.0,1\n", "g,x\nMale,1\n"}) {
    EXPECT_THAT(described({"g,x\n1,1\nmale,1\n", other}, {.by = "g", .min_group = 1}).warnings,
                ElementsAre(HasSubstr("count as different")));
  }
}

TEST(Describe, RefusesTooManyGroupsAndTooLongAName) {
  std::string many = "g,x\n";
  for (int i = 0; i <= max_groups; ++i) many += fmt::format("g{},1\n", i);
  EXPECT_THAT([&] { described({many}, {.by = "g"}); }, fails_with<LimitError>("more than 1000"));
  const std::string longest = std::string(max_category_bytes - 2, 'a') + "\u00e9";
  const DescribeOptions options{.by = "g", .min_group = 1};
  EXPECT_EQ(described({"g,x\n" + longest + ",1\n"}, options).groups.at(0).value, longest);
  EXPECT_THAT([&] { described({"g,x\n" + longest + "a,1\n"}, options); },
              fails_with<InputError>("row 1", "126 bytes"));
}

}  // namespace
}  // namespace mpc::analytics
