#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "daemon/counting_job.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

using nlohmann::json;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

const Words train_diabetes{"train",   "clinic:patients", "lab:patients", "registry:patients",
                           "--label", "progression",     "--model",      "linear"};

TEST(Connect, RunsWhatASimulationRuns) {
  const Daemons daemons({.allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  Session session = daemons.connect();
  EXPECT_NEAR(session.reveal(mean(square(session.share(std::vector{1.0, 2.0, 3.0, 4.0})))).item(),
              7.5, 1e-4);
  EXPECT_THROW(session.reveal(reciprocal(session.share(std::vector{0.0}))), RangeError);

  const CountingJob loop;
  session.feed(loop.x, "lab:numbers");
  for (int i = 0; i < 20; ++i) session.run(loop.step);
  CountingJob::expect_right(session.run(loop.finish), 20);

  session.save("kept", {{{"count", loop.count}, {"weights", loop.weights}}},
               {.metadata = {{"epoch", "20"}}});
  Session later = daemons.connect();
  EXPECT_FALSE(later.find_checkpoint("other"));
  EXPECT_EQ(later.load("kept", {{{"count", loop.count}, {"weights", loop.weights}}}).at("epoch"),
            "20");
  CountingJob::expect_right(later.run(loop.finish), 20);
}

TEST(Connect, LoadsASecretIntoWiderBoundsButNotNarrowerOnes) {
  const Daemons daemons({.allow_all = true});
  Session session = daemons.connect();
  const auto bounded = [](double first, const Bounds& bounds) {
    return state("w", constant(Array({1}, {first})), {.anonymous = true, .bounds = bounds});
  };
  session.save("kept", {{{"w", bounded(3, {-4, 4})}}});
  const Tensor wide = bounded(0, {-4, 9});
  session.load("kept", {{{"w", wide}}});
  EXPECT_EQ(session.reveal(wide).item(), 3);
  const StateDict narrow{{"w", bounded(0, {-1, 1})}};
  EXPECT_THAT([&] { session.load("kept", {narrow}); }, fails_with<InputError>("[-1, 1]"));
}

TEST(Connect, ReadsADatasetAsItsOwnerSaidAndNoOtherWay) {
  const Daemons daemons({.allow_all = true});
  const Words file{daemons.folder().write("doubtful.csv", "a:b\n1,250:3\n"), "--separator", ":",
                   "--decimal", "comma"};
  daemons.must("lab", Words{"datasets", "add", "file"} + file);
  daemons.must("alice", Words{"share", "--name", "upload"} + file);
  const Tensor x = input("x", {1, 2}, {.owner = 1});
  Session session = daemons.connect();
  for (const std::string name : {"lab:file", "alice:upload"}) {
    session.feed(x, name);
    EXPECT_EQ(session.reveal(x).reals(), (std::vector{1.25, 3.0})) << name;
  }
  const File misread{.path = "lab:file", .format = {.decimal = '.'}};
  EXPECT_THAT([&] { session.feed(x, misread); }, fails_with<InputError>("as its owner registered"));
}

TEST(Connect, TrainsInALoopOfItsOwnOrAsAJob) {
  const Daemons daemons({.allow_all = true});
  daemons.add("clinic", "x", "a\n1\n2\n3\n4\n5\n");
  daemons.add("lab", "y", "b\n3\n5\n7\n9\n11\n");
  const Tensor x = input("x", {5, 1}, {.owner = 0, .bounds = {0, 5}});
  const Tensor y = input("y", {5, 1}, {.owner = 1});
  const layers::Linear model(1, 1);
  const layers::Sgd sgd(model.parameters(), {.rate = 0.02, .momentum = 0.8});
  Program finish("finish");
  finish.reveal("fit", model(x));

  Session session = daemons.connect();
  session.feed(x, "clinic:x");
  session.feed(y, "lab:y");
  Batches batches = session.batches({x, y}, 3);
  for (int epoch = 0; epoch < 75; ++epoch) {
    for (const Batch& batch : batches) {
      session.run(Program("step").update(
          sgd.minimize(mean(layers::square_error_cost(model(batch[0]), batch[1])))));
    }
  }
  const auto right = Pointwise(DoubleNear(0.02), {3, 5, 7, 9, 11});
  EXPECT_THAT(session.run(finish).at("fit").values(), right);

  Program step("step");
  const Tensor loss = mean(layers::square_error_cost(model(x), y));
  step.update(sgd.minimize(loss)).reveal("loss", loss);
  Job job("line");
  job.feed(x, "clinic:x").feed(y, "lab:y").run(step, 150).run(finish);
  const Results results = session.wait(session.submit(job));
  EXPECT_THAT(results.at("fit").values(), right);
  EXPECT_EQ(results.at("loss").shape(), Shape({150}));
}

// A job has no client to pick its batches. Only all five rows together settle the five weights.
TEST(Connect, AJobDrawsItsBatchesFromTheCoin) {
  const Daemons daemons({.allow_all = true});
  daemons.add("lab", "y", "b\n3\n5\n7\n9\n11\n");
  const Tensor y = input("y", {5, 1}, {.owner = 1});
  const Tensor weights = state("weights", constant(std::vector(5, 0.0)));
  const Tensor rows = to_integer(uniform({2}, {0, 4.999}));
  const Tensor loss =
      mean(layers::square_error_cost(take(reshape(weights, {5, 1}), rows), take(y, rows)));
  Program step("step");
  step.update(layers::Sgd({weights}, {.rate = 0.5}).minimize(loss));
  Program finish("finish");
  finish.reveal("weights", weights);
  Job job("batches");
  job.feed(y, "lab:y").run(step, 150).run(finish);
  Session session = daemons.connect();
  EXPECT_THAT(session.wait(session.submit(job)).at("weights").values(),
              Pointwise(DoubleNear(0.01), {3, 5, 7, 9, 11}));
}

TEST(Jobs, GoOnWithoutTheirClientAndResumeAfterEachPartyRestarts) {
  Daemons daemons({.settings = "checkpoint_seconds = 0.02", .allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  const std::string file = daemons.folder().path("counting.job");
  CountingJob().job(1500).write(file);
  const std::string job = daemons.submit("alice", {file});
  ASSERT_TRUE(eventually(
      [&] { return daemons.json("alice", {"jobs", "list"})["jobs"][0]["progress"] > 0.01; }));
  for (int party = 0; party < 3; ++party) {
    ASSERT_TRUE(daemons.reaches(job, "running: running"));
    const auto starts = [&] { return daemons.process((party + 1) % 3).err(); };
    const std::size_t before = starts().size();
    EXPECT_EQ(daemons.stop(party, party == 0 ? SIGTERM : SIGKILL).status,
              party == 0 ? 0 : 128 + SIGKILL);
    daemons.start(party);
    ASSERT_TRUE(
        eventually([&] { return starts().find("job started", before) != std::string::npos; }));
    EXPECT_THAT(starts().substr(before), Not(HasSubstr(R"("from_run":"0")")));
  }
  CountingJob::expect_right(daemons.connect().wait(job), 1500);
  EXPECT_EQ(daemons.json("alice", {"jobs", "fetch", job})["outputs"]["count"],
            json({1500, -3000, 4500}));
}

TEST(Jobs, AModelOutlivesARestartOfAllThree) {
  Daemons daemons({.allow_all = true});
  daemons.add_diabetes();
  EXPECT_NEAR(daemons.json("alice", train_diabetes + Words{"--save", "m"})["loss"], 2859.6963,
              0.01);
  const auto scores = [&] {
    return daemons
        .json("alice",
              {"predict", "clinic:patients", "lab:patients", "--model", "m"})["predictions"]
        .get<std::vector<double>>();
  };
  const std::vector<double> before = scores();
  EXPECT_NEAR(before.at(0), 206.1167, 0.01);
  for (int party = 0; party < 3; ++party) daemons.stop(party, SIGKILL);
  for (int party = 0; party < 3; ++party) daemons.start(party);
  daemons.await_ready();
  EXPECT_THAT(scores(), Pointwise(DoubleNear(0.01), before));
  const Words predict{"predict", "clinic:patients", "lab:patients", "--model", "m", "--output"};
  for (int i = 0; i < 2; ++i)
    daemons.must("alice", predict + Words{daemons.folder().path("scores.csv")});
  const std::string last = daemons.json("alice", {"jobs", "list"})["jobs"].back()["job"];
  for (const char* precious : {"lab/store.key", "lab/patients.csv"}) {
    EXPECT_THAT(
        daemons.run("alice", {"jobs", "fetch", last, "--output", daemons.folder().path(precious)}),
        ends_with(2, "not an earlier output"));
  }
  daemons.must("alice", {"datasets", "remove", "m"});
  EXPECT_THAT(daemons.run("alice", {"predict", "lab:patients", "--model", "m"}),
              ends_with(2, "no dataset or model 'm'"));
}

TEST(Jobs, AFailedOneLeavesTheNextUnharmedAndTellsOnlyTheOwnerWhy) {
  const Daemons daemons;
  daemons.add_diabetes();
  const std::string file = daemons.folder().write("spoilt.csv", "a,y\n1,2\nMrs Smith,4\n5,7\n");
  EXPECT_THAT(daemons.run("lab", {"datasets", "add", "spoilt", file}),
              ends_with(0, "warning", "row 2"));
  const std::string job =
      daemons.submit("alice", {"train", "lab:spoilt", "--label", "y", "--model", "linear"});
  daemons.approve(job);
  const Outcome failed = daemons.run("alice", {"jobs", "follow", job});
  EXPECT_THAT(failed, ends_with(2, "party 1 (lab) cannot read 'lab:spoilt'"));
  EXPECT_THAT(daemons.run("lab", {"jobs", "list"}).out, HasSubstr("row"));
  for (const char* who : {"alice", "clinic"}) {
    EXPECT_THAT(daemons.run(who, {"jobs", "list"}).out, Not(HasSubstr("spoilt.csv")));
  }
  for (int party = 0; party < 3; ++party)
    EXPECT_THAT(daemons.process(party).err(), Not(HasSubstr("Smith")));
  daemons.approve(job_in(daemons.run("alice", train_diabetes).err));
  EXPECT_NEAR(daemons.json("alice", train_diabetes)["loss"], 2859.6963, 0.01);
}

TEST(Jobs, CannotLoadTheModelThatTheyHaveYetToStore) {
  const Daemons daemons({.allow_all = true});
  const StateDict model{{"w", state("w", constant(1.0))}};
  Session session = daemons.connect();
  session.wait(session.submit(Job("first").save("m", {model})));
  EXPECT_THAT([&] { session.submit(Job("second").save("m", {model}).load("m", {model})); },
              fails_with<InputError>("loads 'm' after saving it"));
}

TEST(Jobs, BlameALostLinkAndNotOperatorsWhoMayHaveApproved) {
  Daemons daemons;
  daemons.add_diabetes();
  const std::string job = daemons.submit("alice", train_diabetes);
  ASSERT_TRUE(daemons.reaches(job, "waiting for approval"));
  daemons.stop(2, SIGTERM);
  daemons.must("clinic", {"approve", job});
  EXPECT_TRUE(eventually([&] {
    return daemons.state("clinic", job).find("waiting for a link") != std::string::npos;
  }));
  daemons.start(2);
  daemons.await_ready();
  EXPECT_TRUE(daemons.reaches(job, "waiting for approval by party 1 (lab) and party 2"));
}

TEST(Jobs, WaitForASlotAndCanBeCancelled) {
  const Daemons daemons({.settings = "max_jobs = 2", .allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  Session session = daemons.connect();
  const std::array running{session.submit(CountingJob().job(endless)),
                           session.submit(CountingJob().job(endless))};
  const std::string third = session.submit(CountingJob().job(5));
  for (const std::string& job : running) ASSERT_TRUE(daemons.reaches(job, "running"));
  ASSERT_TRUE(daemons.reaches(third, "waiting for other jobs"));
  daemons.must("registry", {"jobs", "cancel", running[0]});
  EXPECT_THAT([&] { session.wait(running[0]); }, fails_with<Error>("cancelled by 'registry'"));
  CountingJob::expect_right(session.wait(third), 5);
  daemons.must("alice", {"jobs", "cancel", running[1]});
  EXPECT_TRUE(daemons.reaches(running[1], "cancelled"));
}

TEST(Jobs, OneThatCannotFitIsRefusedWithItsEstimate) {
  const Daemons daemons({.settings = "memory_mb = 100", .allow_all = true});
  daemons.add("lab", "numbers", CountingJob::data);
  const Tensor x = input("x", {20000, 20000}, {.owner = 1});
  const Tensor y = input("y", {20000, 500}, {.owner = 1});
  Program product("product");
  product.reveal("total", sum(square(matmul(x, y))));
  Job job("large");
  job.feed(x, "lab:numbers").feed(y, "lab:numbers").run(product);
  Session session = daemons.connect();
  EXPECT_THAT([&] { session.submit(job); }, fails_with<LimitError>("needs about", "is 100 MB"));
  CountingJob::expect_right(session.wait(session.submit(CountingJob().job(3))), 3);
}

TEST(Uploads, TrainLikeFilesAndCanBeRevealedAndRemoved) {
  const Daemons daemons({.allow_all = true});
  daemons.add_diabetes();
  daemons.must("alice", {"share", TERCET_DIABETES "/lab.csv", "--name", "tests"});
  EXPECT_NEAR(daemons.json("alice", {"train", "clinic:patients", "alice:tests", "registry:patients",
                                     "--label", "progression", "--model", "linear"})["loss"],
              2859.6963, 0.01);
  EXPECT_NEAR(daemons.json("alice", {"reveal", "alice:tests"})["outputs"]["ltg"][0], 4.8598, 1e-4);
  EXPECT_THAT(daemons.run("bob", {"datasets", "remove", "alice:tests"}),
              ends_with(1, "only by 'alice'"));
  daemons.must("alice", {"datasets", "remove", "alice:tests"});
  daemons.must("lab", {"datasets", "remove", "patients"});
  const json left = daemons.json("bob", {"datasets", "list"})["datasets"];
  ASSERT_EQ(left.size(), 2);
  EXPECT_EQ(left[0]["columns"], json({"age", "sex", "bmi", "bp"}));
  EXPECT_EQ(left[1]["name"], "registry:patients");
}

// PaddleFL's party i holds, for each record, its shares i and i + 1 of 65536 times the value.
TEST(Uploads, ComeFromPaddleShareFiles) {
  const Daemons daemons({.allow_all = true});
  const std::array<std::array<std::int64_t, 2>, 3> shares{
      {{1000, -77}, {98304, 5}, {-1000, -131000}}};
  for (std::size_t i = 0; i < 3; ++i) {
    const std::array both{shares.at(i), shares.at((i + 1) % 3)};
    daemons.folder().write("house.part" + std::to_string(i),
                           std::string(reinterpret_cast<const char*>(both.data()), sizeof both));
  }
  daemons.must("alice",
               {"share", daemons.folder().path("house"), "--paddle", "2", "--name", "houses"});
  EXPECT_EQ(daemons.json("alice", {"reveal", "alice:houses"})["outputs"]["values"],
            json::parse("[[1.5, -2.0]]"));
}

TEST(Jobs, TrainClassifiersOnDaemons) {
  const Daemons daemons({.allow_all = true});
  std::string features = "a\n";
  std::string labels = "y\n";
  for (int i = 0; i < 40; ++i) {
    features += std::to_string(i + (i < 20 ? 0 : 10)) + "\n";
    labels += i < 20 ? "0\n" : "1\n";
  }
  daemons.add("clinic", "x", features);
  daemons.must("alice", {"share", daemons.folder().write("y.csv", labels), "--name", "y",
                         "--integers", "y"});
  for (const char* model : {"logistic", "mlp"}) {
    EXPECT_EQ(daemons.json("alice", {"train", "clinic:x", "alice:y", "--label", "y", "--model",
                                     model, "--l2", "1", "--save", model})["accuracy"],
              1);
    const json scores =
        daemons.json("alice", {"predict", "clinic:x", "--model", model})["predictions"];
    EXPECT_LT(scores.front(), 0.3);
    EXPECT_GT(scores.back(), 0.7);
  }
}

}  // namespace
}  // namespace mpc::testing
