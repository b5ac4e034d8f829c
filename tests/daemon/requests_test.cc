// Requests that the commands would not make.
#include <nlohmann/json.hpp>

#include "client/job_file.h"
#include "client/job_results.h"
#include "daemon/counting_job.h"
#include "daemon/datasets/uploads.h"
#include "mpc/cluster/config.h"
#include "mpc/graph/serialize.h"
#include "mpc/session/remote/party_client.h"
#include "support/errors.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;
using namespace std::chrono_literals;
using ::testing::HasSubstr;

// A job runs throughout each test, and must never be interrupted.
class Requests : public ::testing::Test {
 public:
  Requests() {
    daemons.add("lab", "numbers", CountingJob::data);
    bystander = daemons.connect().submit(CountingJob().job(endless));
    EXPECT_TRUE(daemons.reaches(bystander, "running"));
  }

  void TearDown() override {
    Session session = daemons.connect();
    CountingJob::expect_right(session.wait(session.submit(CountingJob().job(3))), 3);
    EXPECT_THAT(daemons.state("lab", bystander), HasSubstr("running"));
    for (int party = 0; party < 3; ++party) {
      EXPECT_THAT(daemons.process(party).err(), ::testing::Not(HasSubstr("job interrupted")));
    }
  }

  v1::Work counting(std::int64_t steps = 3) {
    CountingJob().job(steps).write(daemons.folder().path("job"));
    v1::Work work;
    *work.mutable_script() = read_job_file(daemons.folder().path("job")).script();
    bind_sources(client, {"lab:numbers"}, work);
    return work;
  }

  std::string submit(const std::function<v1::Work(Party)>& work) {
    return submit_job(client, [&](Party party) {
      v1::Question::Submit form;
      *form.mutable_work() = work(party);
      return form;
    });
  }

  std::function<void()> submitting(const v1::Work& work) {
    return [this, work] { submit([&](Party) { return work; }); };
  }

  // The counting job, with its last program changed.
  v1::Work with_graph(const std::function<void(v1::ProgramGraph&)>& change) {
    v1::Work work = counting();
    auto& run =
        *work.mutable_script()->mutable_actions(work.script().actions_size() - 2)->mutable_run();
    v1::ProgramGraph graph;
    EXPECT_TRUE(graph.ParseFromString(run.graph()));
    change(graph);
    run.set_graph(graph.SerializeAsString());
    return work;
  }

  MessageStream call(Endpoint& endpoint) const {
    const std::shared_ptr<Stream> stream = endpoint.dial(
        config.cluster[0].address, ask_method, [](const Certificate&) { return std::nullopt; });
    return {stream, [&endpoint, stream, this] {
              if (stream->end()) throw_end(config.cluster, 0, *stream->end());
              endpoint.poll(1s);
            }};
  }

  static std::string failure_from(MessageStream& stream) {
    stream.flush();
    v1::Answer answer;
    stream.read(answer);
    return answer.failure().message();
  }

  Daemons daemons{{.allow_all = true}};
  ClientConfig config = load_client_config(daemons.config("alice"));
  DaemonClient client{config.cluster, config.identity};
  std::string bystander;
};

TEST_F(Requests, WithAMalformedCyclicOrOversizedProgramAreRefused) {
  v1::Work junk = counting();
  junk.mutable_script()->add_actions()->mutable_run()->set_graph("\xff\xff junk");
  EXPECT_THAT(submitting(junk), fails_with<InputError>("program"));
  EXPECT_THAT(submitting(with_graph([](v1::ProgramGraph& graph) {
                v1::GraphNode& loop = *graph.add_nodes();
                loop.set_op("mpc_square");
                loop.add_inputs(graph.nodes_size() - 1);
              })),
              fails_with<InputError>("before it defines it"));
  EXPECT_THAT(submitting(with_graph([](v1::ProgramGraph& graph) {
                for (int i = 0; i < 100'000; ++i) graph.add_nodes()->set_op("mpc_square");
              })),
              fails_with<LimitError>("100"));
  EXPECT_THAT(submitting(counting(2'000'000'000)), fails_with<LimitError>("times"));
  v1::Work large = counting();
  large.mutable_script()->add_actions()->mutable_run()->set_graph(std::string(64 << 20, 'x'));
  EXPECT_THAT(submitting(large), fails_with<LimitError>("64 MiB"));
  v1::Work recipe;
  recipe.set_json_recipe(std::string(100'000, '['));
  EXPECT_THAT(submitting(recipe), fails_with<InputError>("earlier release"));
  recipe.mutable_recipe();
  EXPECT_THAT(submitting(recipe), fails_with<InputError>("no known kind"));
  EXPECT_THAT(submitting({}), fails_with<InputError>("nothing to do"));
}

TEST_F(Requests, WithAPathForANameAreRefused) {
  const std::string file = daemons.folder().write("x.csv", "a,y\n1,2\n2,4\n3,7\n");
  EXPECT_THAT(daemons.run("lab", {"datasets", "add", "../x", file}),
              ends_with(2, "'../x' cannot name"));
  EXPECT_THAT(daemons.run("alice", {"share", file, "--name", "../x"}),
              ends_with(2, "'../x' cannot name"));
  daemons.must("lab", {"datasets", "add", "x", file});
  EXPECT_THAT(daemons.run("alice", {"train", "lab:x", "--label", "y", "--model", "linear", "--save",
                                    "../x"}),
              ends_with(2, "'../x' cannot name"));
  EXPECT_THAT(daemons.run("alice", {"train", file, "--label", "y", "--model", "linear"}),
              ends_with(2, "OWNER:NAME"));
  Session session = daemons.connect();
  const CountingJob loop;
  EXPECT_THAT([&] { session.save("../x", {{{"count", loop.count}}}); },
              fails_with<InputError>("cannot name"));
  EXPECT_THAT([&] { session.feed(loop.x, file); }, fails_with<InputError>("no dataset"));
  v1::Work upload;
  upload.mutable_store()->set_name("../x");
  EXPECT_THAT(submitting(upload), fails_with<InputError>("cannot name"));
}

TEST_F(Requests, ThatDifferFromPartyToPartyNeverRun) {
  const std::array works{counting(3), counting(4), counting(3)};
  const std::string job = submit([&](Party party) { return works.at(party.number()); });
  EXPECT_THAT([&] { daemons.connect().wait(job); }, fails_with<PolicyError>("different jobs"));
  v1::Work forged = counting();
  forged.mutable_sources(0)->set_shape(0, 1000);
  EXPECT_THAT(submitting(forged), fails_with<InputError>("party 1 (lab) does not have version"));
}

TEST_F(Requests, FromAClientWithThePartiesInAnotherOrderAreRefused) {
  daemons.pin({"lab/lab.card", "clinic/clinic.card", "registry/registry.card"}, {"bob"});
  const char* cause = "is party 0 in its caller's cluster file";
  EXPECT_THAT(daemons.run("bob", {"status"}).out, HasSubstr(cause));
  EXPECT_THAT(daemons.run("bob", {"reveal", "lab:numbers"}), ends_with(2, cause));
  EXPECT_THAT([&] { daemons.connect("bob"); }, fails_with<InputError>(cause));
}

TEST_F(Requests, WithSharesThatDoNotBelongTogetherGiveNoNumber) {
  const daemon::UploadOptions file{.path = daemons.folder().write("v.csv", "v\n1\n")};
  const std::array uploads{daemon::split_upload(file), daemon::split_upload(file)};
  const std::string job = submit_job(client, [&](Party party) {
    v1::Question::Submit form;
    *form.mutable_work()->mutable_store() = uploads[0].source;
    form.mutable_work()->mutable_store()->set_name("v");
    *form.mutable_shares() = uploads.at(party == 2 ? 1 : 0).shares.at(party.number());
    return form;
  });
  daemons.must("alice", {"jobs", "follow", job});
  EXPECT_THAT(daemons.run("alice", {"reveal", "alice:v", "--to", "lab"}),
              ends_with(2, "do not belong together"));
}

TEST_F(Requests, InFramesOfTheWrongLengthAreRefused) {
  Endpoint endpoint(config.identity, {});
  const auto turn = endpoint.turn();
  for (const auto& [length, cause] :
       {std::pair(std::uint64_t{1} << 62, "takes at most"), {3, "malformed"}}) {
    MessageStream stream = call(endpoint);
    const std::array<std::uint64_t, 2> frame{length, ~std::uint64_t{0}};
    stream.write(std::as_bytes(std::span(frame)));
    EXPECT_THAT(failure_from(stream), HasSubstr(cause));
  }
  MessageStream stream = call(endpoint);
  v1::Question question;
  question.set_version(daemon_protocol_version);
  question.mutable_submit()->set_id("0123456789abcdef");
  v1::Bundle::Entry& entry = *question.mutable_submit()->mutable_shares()->add_entries();
  write_type(*entry.mutable_type(), {.shape = {4}});
  entry.set_data("short");
  question.mutable_submit()->mutable_work()->mutable_store()->set_name("x");
  stream.write(question);
  EXPECT_THAT(failure_from(stream), HasSubstr("wrong length"));
  question.set_version(99);
  stream.write(question);
  EXPECT_THAT(
      failure_from(stream),
      HasSubstr(
          "party 0 (clinic) speaks version 2 of the daemons' protocol, and its caller version 99"));
}

TEST_F(Requests, ThatStopHalfWayAreDropped) {
  Endpoint endpoint(config.identity, {});
  const auto turn = endpoint.turn();
  MessageStream stream = call(endpoint);
  const std::array<std::uint64_t, 2> frame{std::uint64_t{8} << 20, 0};
  stream.write(std::as_bytes(std::span(frame)));
  daemons.must("alice", {"jobs", "list"});
  EXPECT_THAT(failure_from(stream), HasSubstr("half of a request"));
}

TEST_F(Requests, NeverGiveAnOldIdToOtherWork) {
  v1::Question question;
  question.mutable_submit()->set_id("0123456789abcdef");
  *question.mutable_submit()->mutable_work() = counting();
  const auto ask = [&](const v1::Question& asked) {
    return client.ask_each({0}, [&](Party) { return asked; })[0].failure().message();
  };
  for (int i = 0; i < 110; ++i) {
    v1::Question each = question;
    if (i > 0) each.mutable_submit()->set_id(std::to_string(1'000'000'000'000'000 + i));
    v1::Question cancel;
    cancel.set_cancel(each.submit().id());
    ASSERT_EQ(ask(each), "");
    ASSERT_EQ(ask(cancel), "");
  }
  EXPECT_THAT(daemons.run("clinic", {"explain", "0123456789abcdef"}),
              ends_with(2, "ended long ago"));
  *question.mutable_submit()->mutable_work() = counting(4);
  EXPECT_THAT(ask(question), HasSubstr("already"));
}

TEST_F(Requests, InAFloodAreRefusedAndOtherClientsAreServed) {
  config = load_client_config(daemons.config("bob"));
  DaemonClient bob(config.cluster, config.identity);
  v1::Question::Submit form;
  *form.mutable_work() = counting();
  for (int i = 0; i < 64; ++i) submit_job(bob, [&](Party) { return form; });
  EXPECT_THAT([&] { submit_job(bob, [&](Party) { return form; }); },
              fails_with<LimitError>("64 of one client"));

  Endpoint endpoint(config.identity, {});
  const auto turn = endpoint.turn();
  v1::Question ping;
  ping.set_version(daemon_protocol_version);
  ping.mutable_ping();
  std::vector<MessageStream> calls;
  const auto call_again = [&] {
    calls.push_back(call(endpoint));
    calls.back().write(ping);
    EXPECT_EQ(failure_from(calls.back()), "");
  };
  for (int i = 1; i < 32; ++i) call_again();
  for (int i = 0; i < 50; ++i)
    EXPECT_THAT(call_again, fails_with<LimitError>("is busy", "32 from one client"));
  daemons.must("alice", {"status"});
}

TEST_F(Requests, OfOnePartyHaveNoRightsAtAnother) {
  const PartyConfig lab = load_party_config(daemons.config("lab"));
  DaemonClient as_lab(lab.cluster, lab.identity);
  std::array<v1::Question, 5> questions;
  questions[0].mutable_approve()->set_job(bystander);
  questions[1].set_cancel(bystander);
  questions[2].set_fetch(bystander);
  questions[3].set_audit(0);
  questions[4].set_attach("0123456789abcdef");
  for (const v1::Question& question : questions) {
    for (const v1::Answer& answer : as_lab.ask_each({0, 2}, [&](Party) { return question; })) {
      EXPECT_EQ(answer.failure().kind(), v1::Reply::Failure::POLICY) << answer.failure().message();
    }
  }
}

}  // namespace
}  // namespace mpc::testing
