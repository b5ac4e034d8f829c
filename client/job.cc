#include "tercet/job.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <utility>

#include "client/bundle.h"
#include "client/job_file.h"
#include "client/job_results.h"
#include "mpc/engine/inputs.h"
#include "mpc/graph/serialize.h"
#include "mpc/io/atomic_file.h"
#include "mpc/session/remote/party_wire.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;

constexpr std::uint32_t format_version = 1;

// Parties that only write down what they are asked.
class Recorder final : public Parties {
 public:
  explicit Recorder(v1::Script& script) : script_(script) {}

  std::optional<Party> self() const override { return std::nullopt; }

  TableInfo inspect(Party /*owner*/, const std::string& path,
                    const CsvFormat& /*format*/) override {
    throw InputError("a job cannot look into " + path);
  }

  void feed(Party party, const Feed& feed) override {
    const bool from_dataset = std::holds_alternative<ColumnSource>(feed.source);
    if (feed.type.secret != from_dataset) {
      throw InputError(fmt::format(
          "input '{}': in a job, a secret input takes a dataset and a public one takes values; "
          "upload secrets with tercet share",
          feed.name));
    }
    if (from_dataset) {
      *script_.add_actions()->mutable_feed() = encode_feed(party, feed);
    } else if (party == 0) {
      *script_.add_actions()->mutable_public_feed() =
          pack(feed.name, Held{feed.type, checked_values(feed)});
    }
  }

  std::vector<RunReport> run(const RunRequest& request) override {
    v1::Script::Action::Run& run = *script_.add_actions()->mutable_run();
    run.set_graph(serialize(*request.graph));
    run.set_times(1);
    return {RunReport()};
  }

  std::optional<Metadata> checkpoint(const CheckpointRequest& request) override {
    *script_.add_actions()->mutable_checkpoint() = encode_checkpoint(request);
    return Metadata();
  }

 private:
  v1::Script& script_;
};

DaemonClient& daemons_of(const Session& session) {
  DaemonClient* daemons = session.impl().parties().daemons();
  if (daemons == nullptr) throw InputError("jobs run on daemons: use Session::connect");
  return *daemons;
}

}  // namespace

class Job::Impl {
 public:
  Session& recorder() {
    if (round) throw InputError("a federated round is a job by itself; put other calls in another");
    return session_;
  }

  std::string submit(Session& session, bool only_if_approved) const {
    DaemonClient& daemons = daemons_of(session);
    v1::Question::Submit submit;
    submit.set_only_if_approved(only_if_approved);
    write_into(*submit.mutable_work());
    bind_sources(daemons, sources_of(submit.work()), *submit.mutable_work());
    return submit_job(daemons, [&](Party) { return submit; });
  }

  template <class Message>
  void write_into(Message& message) const {
    round ? void(*message.mutable_round() = *round) : void(*message.mutable_script() = script);
  }

  v1::Script script;
  std::optional<v1::Round> round;

 private:
  Session session_{std::make_unique<Session::Impl>(std::make_unique<Recorder>(script))};
};

Job::Job(const std::string& name) : impl_(std::make_unique<Impl>()) {
  impl_->script.set_name(name);
}
Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

Job::Impl& Job::impl() const {
  if (!impl_) throw InputError("this job has been moved from");
  return *impl_;
}

Job& Job::feed(const Tensor& input, const File& dataset) {
  impl().recorder().feed(input, dataset);
  return *this;
}

Job& Job::feed(const Tensor& input, const Array& values) {
  impl().recorder().feed(input, values);
  return *this;
}

Job& Job::run(const Program& program, std::int64_t times) {
  if (times < 1) {
    throw InputError(
        fmt::format("program '{}' cannot run {} times: give at least 1", program.name(), times));
  }
  impl().recorder().run(program);
  impl().script.mutable_actions()->rbegin()->mutable_run()->set_times(times);
  return *this;
}

Job& Job::load(const std::string& model, const std::vector<StateDict>& parts) {
  impl().recorder().load(model, parts);
  return *this;
}

Job& Job::save(const std::string& model, const std::vector<StateDict>& parts,
               const SaveOptions& options) {
  impl().recorder().save(model, parts, options);
  return *this;
}

void Job::write(const std::string& path) const {
  v1::JobFile message;
  message.set_format_version(format_version);
  impl().write_into(message);
  const std::string bytes = message.SerializeAsString();
  AtomicFile file(path);
  file.write(std::as_bytes(std::span(bytes)));
  file.commit();
}

v1::Work read_job_file(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file) {
    throw InputError(
        fmt::format("cannot read {}: {}", path, error ? error.message() : "no permission"));
  }
  if (size > daemon_graph_limits.bytes) {
    throw LimitError(path +
                     " is over 64 MiB, the limit of a job; make its large constants datasets");
  }
  v1::JobFile message;
  // A later release may add kinds.
  if (!message.ParseFromIstream(&file) || (message.kind_case() == v1::JobFile::KIND_NOT_SET &&
                                           message.format_version() <= format_version)) {
    throw InputError(path + " is not a job file; write one with mpc::Job::write");
  }
  if (message.format_version() != format_version) {
    throw InputError(fmt::format("{} has format version {}, and this Tercet reads {}", path,
                                 message.format_version(), format_version));
  }
  v1::Work work;
  if (message.has_round()) *work.mutable_round() = message.round();
  if (message.has_script()) *work.mutable_script() = message.script();
  return work;
}

Job job_of_round(const v1::Round& round) {
  Job job("");
  job.impl().round = round;
  return job;
}

std::string submit_if_approved(Session& session, const Job& job) {
  return job.impl().submit(session, true);
}

std::string Session::submit(const Job& job) { return job.impl().submit(*this, false); }

JobResults await_job(Session& session, const std::string& job) {
  DaemonClient& daemons = daemons_of(session);
  v1::Question fetch;
  fetch.set_fetch(job);
  std::vector<v1::Answer> answers;
  // A party may be lost between the job's end and the fetch.
  for (int tries = 0; tries < 3; ++tries) {
    follow_job([&](const v1::Question& question) { return daemons.try_all(question); }, job,
               {.patient = true});
    answers = daemons.try_all(fetch);
    if (std::ranges::none_of(answers, &v1::Answer::has_failure)) break;
  }
  require_success(answers);
  std::vector<v1::Result> results;
  results.reserve(answers.size());
  for (const v1::Answer& answer : answers) results.push_back(answer.for_caller());
  return open_results(results);
}

Results Session::wait(const std::string& job) {
  JobResults opened = await_job(*this, job);
  return {std::move(opened.outputs), opened.cost};
}

}  // namespace mpc
