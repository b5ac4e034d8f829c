#include <nlohmann/json.hpp>

#include "daemon/daemons.h"

// Keys, groups, categories and opened models on daemons.
namespace mpc::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Pay is twice the years, and 10 more for a lead.
constexpr const char* staff =
    "id,role,years\nAda,dev,1\nBo,dev,2\nCy,dev,3\nDi,lead,4\nEd,lead,5\nFlo,lead,6\nGus,dev,7\n";
constexpr const char* pay = "id,pay\nFlo,22\nHal,1\nEd,20\nDi,18\nCy,6\nBo,4\nAda,2\n";
const Words keyed{"clinic:staff", "lab:pay", "--key", "id"};
const Words train_pay = Words{"train"} + keyed + Words{"--label", "pay", "--model", "linear"};

Words rule(const std::string& least) {
  return {"--standing", "--runs", "9", "--until", "2999-01-01", "--min-group", least};
}

class Tables : public ::testing::Test {
 public:
  Tables() {
    daemons.add("clinic", "staff", staff);
    daemons.add("lab", "pay", pay);
  }

  std::string job_for(const Words& command) const {
    return job_in(daemons.run("alice", command).err);
  }

  Daemons daemons;
};

TEST_F(Tables, ARuleAdmitsItsStatisticsOfNewRowsDownToItsGroupSize) {
  const Words describe = Words{"describe"} + keyed + Words{"--by", "role", "--min-group", "3"};
  const std::string job = job_for(describe);
  EXPECT_THAT(daemons.run("lab", {"explain", job}).out,
              AllOf(HasSubstr("joins the tables on 'id'"), HasSubstr("at least 3 values"),
                    Not(HasSubstr("median"))));
  daemons.approve(job, rule("4"));
  EXPECT_THAT(daemons.run("alice", describe), ends_with(1, "--min-group"));
  daemons.approve(job, rule("3"));
  EXPECT_EQ(daemons.json("alice", describe)["groups"]["lead"]["pay"],
            json({{"count", 3}, {"mean", 20}, {"std", 2}}));
  daemons.add("lab", "pay", std::string(pay) + "Gus,14\n");
  EXPECT_EQ(daemons.json("alice", describe)["groups"]["dev"]["pay"]["mean"], 6.5);
  EXPECT_THAT(daemons.run("alice", describe + Words{"--stats", "max"}),
              ends_with(1, "has not approved"));
}

TEST_F(Tables, ARuleStopsAtTooFewMatchesAndAtAColumnThatTurnsToText) {
  const std::string roles = "role=" + daemons.folder().write("roles.txt", "dev\nlead\n");
  const Words train = train_pay + Words{"--reveal-model", "--dictionary", roles};
  const std::string job = job_for(train);
  EXPECT_THAT(daemons.run("lab", {"explain", job}).out,
              AllOf(HasSubstr("role=[dev,lead]"), HasSubstr("how many rows match"),
                    HasSubstr("'alice': the model")));
  daemons.approve(job, rule("2"));
  daemons.must("lab", Words{"approve", job} + rule("6"));
  const json fit = daemons.json("alice", train);
  EXPECT_NEAR(fit["coefficients"]["role=lead"], 10, 1e-4);
  EXPECT_NEAR(fit["coefficients"]["years"], 2, 1e-4);
  EXPECT_EQ(fit["matched_rows"], 6);
  EXPECT_FALSE(daemons
                   .json("lab", {"jobs", "fetch",
                                 daemons.json("lab", {"jobs", "list"})["jobs"].back()["job"]})
                   .contains("coefficients"));

  daemons.add("lab", "pay", "id,pay\nAda,2\nBo,4\nDi,18\nu,1\nv,1\nw,1\n");
  EXPECT_THAT(daemons.run("alice", train), ends_with(1, "asks for 6"));
  daemons.add("lab", "pay", "id,pay\nBo,1\nBo,2\nBo,3\nBo,4\nBo,5\nBo,6\n");
  EXPECT_THAT(daemons.run("alice", train), ends_with(1, "asks for 6"));
  daemons.add("lab", "pay", pay);
  daemons.add("clinic", "staff", "id,role,years\na,b,c\nd,e,f\ng,h,i\nj,k,l\nm,n,o\np,q,r\n");
  EXPECT_THAT(daemons.run("alice", train), ends_with(1, "has not approved"));
}

TEST_F(Tables, ARulesLeastGroupHoldsOnBothSidesOfAHoldout) {
  for (const auto& [holdout, allowed] : {std::pair{"0.2", false}, {"0.8", false}, {"0.5", true}}) {
    const Words train{"train",     "clinic:staff", "--label",     "years",
                      "--model",   "linear",       "--columns",   "x",
                      "--holdout", holdout,        "--min-group", "3"};
    daemons.add("clinic", "staff", "x,years\n1,2\n2,4\n3,7\n4,8\n5,9\n6,13\n");
    daemons.approve(job_for(train), rule("3"));
    EXPECT_THAT(daemons.run("alice", train),
                ends_with(allowed ? 0 : 1, allowed ? "" : "each side of --holdout"));
  }
}

TEST_F(Tables, KeysReachOnlyTheirOwnOperator) {
  const auto finished = [&](const Words& command) {
    const std::string job = daemons.submit("alice", command);
    daemons.approve(job);
    return std::pair{job, daemons.run("alice", {"jobs", "follow", job})};
  };
  const std::string roles = "role=" + daemons.folder().write("roles.txt", "dev\nlead\n");
  finished(train_pay + Words{"--save", "m", "--dictionary", roles});
  const Words predict = Words{"predict"} + keyed + Words{"--model", "m"};
  const std::string to_lab = finished(predict + Words{"--to", "lab"}).first;
  const json scores = daemons.json("lab", {"jobs", "fetch", to_lab});
  EXPECT_EQ(scores["keys"], json({"Flo", "Hal", "Ed", "Di", "Cy", "Bo", "Ada"}));
  EXPECT_NEAR(scores["predictions"][0], 22, 1e-3);
  EXPECT_TRUE(scores["predictions"][1].is_null());
  for (const std::string& job :
       {to_lab, finished(predict + Words{"--to", "clinic"}).first, finished(predict).first}) {
    EXPECT_THAT(daemons.json("alice", {"jobs", "fetch", job}).dump(), Not(HasSubstr("Flo")));
  }

  daemons.add("clinic", "staff", std::string(staff) + "Ada,dev,9\n");
  daemons.add("lab", "pay", std::string(pay) + "Ed,21\n");
  EXPECT_THAT(finished(train_pay).second,
              AllOf(ends_with(2, "party 1 (lab) cannot read"), Not(ends_with(2, "row 8"))));
  EXPECT_THAT(daemons.run("lab", {"jobs", "list"}).out, HasSubstr("also in row 3"));
}

TEST(TablesOfFewPeople, AreNeitherFittedNorScoredUnlessTheJobSaysSo) {
  const Daemons daemons({.allow_all = true});
  const auto add = [&](const std::string& party, const std::string& column, int step, int keys) {
    std::string text = "id," + column + "\n";
    for (int i = 0; i < 40; ++i)
      text += "p" + std::to_string(i % keys * step) + "," + std::to_string(92 + i * i % 7) + "\n";
    daemons.add(party, "rows", text);
  };
  const Words train{"train",   "clinic:rows", "lab:rows", "--key",  "id",
                    "--label", "y",           "--model",  "linear", "--reveal-model"};
  add("lab", "y", 1, 40);
  add("clinic", "x", 100, 40);
  EXPECT_THAT(daemons.run("alice", train), ends_with(2, "needs 5 people", "only 1 row"));
  EXPECT_NEAR(daemons.json("alice", train + Words{"--min-group", "1"})["intercept"], 92, 1e-9);

  add("clinic", "x", 1, 4);
  EXPECT_THAT(daemons.run("alice", train), ends_with(2, "fewer different keys"));
  EXPECT_EQ(daemons.json("alice", train + Words{"--min-group", "4"})["rows"], 40);

  add("clinic", "x", 1, 40);
  for (const char* fraction : {"0.1", "0.9"}) {
    EXPECT_THAT(daemons.run("alice", train + Words{"--holdout", fraction}),
                ends_with(2, "one has only 4 row"));
  }
  EXPECT_EQ(daemons.json("alice", train + Words{"--holdout", "0.125"})["holdout"]["rows"], 5);
}

TEST(UploadedTables, KeepTheDigitsOfAColumnWithALargeOffset) {
  const Daemons daemons({.allow_all = true});
  const std::string file = daemons.folder().write(
      "own.csv", "x,z\n1e12,1\n1000000000000.25,0\n1000000000001,3\n1000000000000.5,0\n");
  daemons.must("alice", {"share", file, "--name", "rows"});
  daemons.add("lab", "label", "y\n1\n2\n11\n4\n");
  const auto slopes =
      daemons.json("alice", {"train", "alice:rows", "lab:label", "--label", "y", "--model",
                             "linear", "--min-group", "4", "--reveal-model"})["coefficients"];
  EXPECT_NEAR(slopes["x"].get<double>(), 8, 1e-9);
  EXPECT_NEAR(slopes["z"].get<double>(), 1, 1e-9);
}

TEST(UploadedTables, AreNotPairedByPositionUnaskedIfEachCouldHaveAKey) {
  const Daemons daemons({.allow_all = true});
  const std::string file = daemons.folder().write("own.csv", "id,x\n1,0.5\n2,1.5\n3,2.5\n4,4.5\n");
  daemons.must("alice", {"share", file, "--name", "keyed"});
  daemons.add("lab", "label", "patient,y\n4,13.5\n3,7.5\n2,4.5\n1,1.5\n");
  const Words describe{"describe", "alice:keyed", "lab:label", "--min-group", "1"};
  EXPECT_THAT(daemons.run("alice", describe), ends_with(2, "--key", "--by-position"));
  EXPECT_EQ(daemons.json("alice", describe + Words{"--by-position"})["columns"]["x"]["mean"], 2.25);
}

TEST(UploadedTables, ALastRowOfTotalsIsRefusedWhateverTheColumns) {
  const Daemons daemons({.allow_all = true});
  const std::string file = daemons.folder().write("own.csv", "name,x\na,1\nb,2\nTotal,3\n");
  EXPECT_THAT(daemons.run("alice", {"share", file, "--name", "rows", "--columns", "x"}),
              ends_with(2, "row 3", "total"));
}

TEST(UploadedTables, AreDescribedBesideFilesButHaveNoKeys) {
  const Daemons daemons({.allow_all = true});
  daemons.add("lab", "rows", "id,x\n1,1e-7\n2,NA\n3,2e-7\n");
  const std::string file = daemons.folder().write("own.csv", "x,id\n3e-7,4\n4e-7,5\n5e-7,6\n");
  daemons.must("alice", {"share", file, "--name", "rows"});
  const Words describe{"describe", "lab:rows", "alice:rows"};
  const json x = daemons.json("alice", describe + Words{"--stats", "max"})["columns"]["x"];
  EXPECT_EQ(x["count"], 5);
  EXPECT_NEAR(x["mean"], 3e-7, 1e-20);
  EXPECT_EQ(x["max"], 5e-7);
  EXPECT_THAT(daemons.run("alice", describe + Words{"--by", "id"}), ends_with(2, "datasets add"));
}

}  // namespace
}  // namespace mpc::testing
