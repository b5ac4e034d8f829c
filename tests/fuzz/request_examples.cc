#include "fuzz/request_examples.h"

#include "analytics/recipes/recipe.h"
#include "client/job_file.h"
#include "daemon/datasets/datasets.h"
#include "daemon/datasets/uploads.h"
#include "fuzz/fuzzing.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/tercet.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;

constexpr const char* visits = "party0:visits";
constexpr const char* ages = "alice:ages";
constexpr int rows = 40;

// Nothing here is random, so that a run can be repeated and a saved input keeps its meaning.
v1::Question::Submit upload_of_ages(const PartyFolder& folder) {
  std::string text = "age\n";
  for (int i = 0; i < rows; ++i) text += std::to_string(20 + i % 7) + "\n";
  write_file(folder.path("ages.csv"), text);
  const daemon::Upload upload = daemon::split_upload({.path = folder.path("ages.csv")});
  v1::Question::Submit form;
  *form.mutable_work()->mutable_store() = upload.source;
  form.mutable_work()->mutable_store()->set_name("ages");
  form.mutable_work()->mutable_store()->set_party(1);
  *form.mutable_shares() = upload.shares[0];
  for (v1::Bundle::Entry& entry : *form.mutable_shares()->mutable_entries())
    std::ranges::fill(*entry.mutable_data(), 'x');
  return form;
}

// Another party's file, which this one knows only from a request.
v1::Source tests_at_party_1() {
  v1::Source source;
  source.set_name("party1:tests");
  source.set_author("party1");
  source.set_version("00000000000000f1");
  source.set_party(1);
  for (const char* column : {"id", "glucose"}) source.add_columns(column);
  source.add_shape(rows + 3);
  source.add_shape(2);
  return source;
}

std::vector<analytics::Recipe> recipes() {
  using analytics::ModelKind;
  return {analytics::TrainOptions{.files = {visits}, .label = "cost", .columns = {"days"}},
          analytics::TrainOptions{.files = {visits, "party1:tests"},
                                  .key = "id",
                                  .label = "sick",
                                  .model = ModelKind::logistic,
                                  .holdout = 0.25,
                                  .save = "new",
                                  .l2 = 0.5},
          analytics::TrainOptions{.files = {visits},
                                  .label = "sick",
                                  .columns = {"days", "ward"},
                                  .model = ModelKind::mlp,
                                  .reveal_model = true,
                                  .hidden = {2},
                                  .epochs = 1,
                                  .batch_size = 8,
                                  .rate = 0.1},
          analytics::PredictOptions{.files = {visits}, .model = "risk", .to = "party0"},
          analytics::DescribeOptions{.files = {ages}},
          analytics::DescribeOptions{.files = {visits},
                                     .columns = {"cost"},
                                     .by = "ward",
                                     .statistics = {.max = true, .median = true}}};
}

Job script() {
  const Tensor days = input("days", {rows}, {.owner = 0, .bounds = {0, 30}, .kind = Kind::integer});
  const Tensor age = input("age", {rows}, {.owner = 1});
  const Tensor rate = public_input("rate", {}, {.bounds = {0, 1}});
  const Tensor total = state("total", constant(0.0));
  Job job("costs");
  job.feed(days, File{.path = visits, .columns = {"days"}})
      .feed(age, ages)
      .feed(rate, Array(0.5))
      .run(Program("step").update(total, total + sum(days * age) * rate), 2)
      .run(Program("finish").reveal("total", total))
      .save("costs", {{{"total", total}}});
  return job;
}

std::vector<Job> jobs() {
  const Tensor seen = state("seen", constant(0), {.bounds = {0, 1e9}});
  const Tensor days = contributor_input(
      "days", {4},
      {.bounds = {0, 30}, .kind = Kind::integer, .rows = Rows::at_most, .columns = {"days"}});
  const Tensor next = clip(seen + federated_sum(sum(days)), 0, 1'000'000'000);
  const FederatedComputation running("days", Program("round").update(seen, next).reveal("n", next),
                                     {.min_contributors = 5, .max_contributors = 8});
  const Tensor words =
      contributor_input("words", {1}, {.dictionary = Dictionary({"a", "b"}, {.unk = 0})});
  const FederatedComputation noisy(
      "words", Program("round").reveal("counts", federated_sum(one_hot(words, 3))),
      {.min_contributors = 5, .max_contributors = 8, .privacy = Privacy{1, 1e-6}});
  std::vector<Job> all;
  all.push_back(script());
  all.push_back(running.job({.streams = {{0, {{"days", File{.path = visits}}}}}}));
  all.push_back(noisy.job({.target = 6}));
  return all;
}

}  // namespace

void add_sources(daemon::Store& store, const PartyFolder& folder) {
  std::string text = "id,ward,days,cost,sick\n";
  for (int i = 0; i < rows; ++i) {
    text += std::to_string(i) + (i % 2 == 0 ? ",east," : ",west,") + std::to_string(i % 9) + "," +
            std::to_string(i % 11) + (i % 3 == 0 ? ".5,1\n" : ".5,0\n");
  }
  write_file(folder.path("visits.csv"), text);
  daemon::register_file(store, folder.config(), "visits", folder.path("visits.csv"), {});
  daemon::Catalog::Entry file = store.catalog.find(visits).value();
  file.source.set_version("00000000000000f0");
  store.catalog.add(file);

  const auto keep = [&](v1::Source source, const std::string& name, const v1::Bundle& shares) {
    source.set_name(name);
    source.set_author("alice");
    source.set_version("00000000000000e" + std::to_string(source.kind()));
    store.catalog.stage(source, shares);
    store.catalog.commit(source.version());
  };
  const v1::Question::Submit upload = upload_of_ages(folder);
  keep(upload.work().store(), ages, upload.shares());

  // As the first release described a model.
  v1::Source model;
  model.set_kind(v1::Source::MODEL);
  model.add_shape(2);
  *model.mutable_metadata() = encode_metadata({{"tercet.model", "1"},
                                               {"kind", "linear"},
                                               {"classes", ""},
                                               {"hidden", ""},
                                               {"label", "cost"},
                                               {"label.owners", "0"},
                                               {"feature.0", "days"},
                                               {"feature.0.owners", "0"},
                                               {"party.0", "party0"},
                                               {"party.1", "party1"},
                                               {"party.2", "party2"}});
  keep(model, "risk", {});
}

std::vector<v1::Question::Submit> submissions(const daemon::Store& store,
                                              const PartyFolder& folder) {
  std::vector<v1::Question::Submit> all;
  const auto add = [&](const v1::Work& work, const std::vector<std::string>& sources) {
    v1::Work& bound = *all.emplace_back().mutable_work() = work;
    for (const std::string& name : sources) {
      const std::optional<daemon::Catalog::Entry> held = store.catalog.find(name);
      *bound.add_sources() = held ? held->source : tests_at_party_1();
    }
  };
  for (const analytics::Recipe& recipe : recipes()) {
    v1::Work work;
    *work.mutable_recipe() = analytics::encode_recipe(recipe);
    auto names = std::visit([](const auto& options) { return options.files; }, recipe);
    if (std::holds_alternative<analytics::PredictOptions>(recipe)) names.emplace_back("risk");
    add(work, names);
  }
  for (const Job& job : jobs()) {
    job.write(folder.path("job"));
    const v1::Work work = read_job_file(folder.path("job"));
    add(work, sources_of(work));
  }
  all.push_back(upload_of_ages(folder));
  all.emplace_back().mutable_work()->mutable_remove()->set_name(ages);
  return all;
}

}  // namespace mpc::testing
