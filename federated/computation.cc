#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/job_file.h"
#include "federated/contributor/contribution.h"
#include "federated/round.h"
#include "federated/stages/split.h"
#include "mpc/session/remote/party_wire.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"
#include "tercet/federated.h"

namespace mpc {
namespace {

using federated::Stages;

std::string listed(const std::map<std::string, Type>& types) {
  std::vector<std::string> parts;
  parts.reserve(types.size());
  for (const auto& [name, type] : types) parts.push_back(name + ": " + to_string(type));
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

FederatedSignature signature_of(const Stages& stages) {
  FederatedSignature signature;
  for (const Update& update : stages.initialize.updates())
    signature.state.emplace(update.state.name(), update.state.type());
  for (const federated::DataInput& input : stages.inputs)
    signature.data.emplace(input.name, input.type);
  for (const Output& output : stages.update.outputs())
    signature.outputs.emplace(output.name, output.value.type());
  signature.outputs.emplace(federated::count_name, federated::count_type(stages.max_contributors));
  return signature;
}

void simulate_contributors(federated::Round& round, federated::Worker& worker, RandomStream& random,
                           const std::vector<ContributorData>& contributors) {
  for (std::size_t i = 0; i < contributors.size(); ++i) {
    const federated::Parts parts =
        federated::split_words(worker.contribution(contributors[i], std::to_string(i)), random);
    round.add([&](Party party, std::span<std::int64_t> into) {
      federated::expand_part(parts.at(party.number()), into);
    });
  }
  round.flush();
}

void require_callable(const Session& session, const Stages& stages, const RoundOptions& options) {
  if (session.party()) {
    const auto to_caller = [](const Output& output) { return output.to.empty(); };
    if (!options.contributors.empty() || std::ranges::any_of(stages.update.outputs(), to_caller))
      throw InputError("under join, a round takes .streams, and each output needs its .to");
  } else if (options.streams.empty() == options.contributors.empty()) {
    throw InputError("without daemons, a round takes either .contributors or .streams");
  }
  if (std::ssize(options.contributors) > stages.max_contributors) {
    throw LimitError(fmt::format("'{}' takes at most {} contributors; raise .max_contributors",
                                 stages.name, stages.max_contributors));
  }
  federated::require_suitable(stages, options.contributors.empty());
}

tercet::v1::Round::Stream encode_stream(const StreamedData& stream) {
  tercet::v1::Round::Stream message;
  message.set_owner(stream.owner.number());
  for (const auto& [input, entry] : stream.data) {
    const auto* file = std::get_if<File>(&entry);
    if (file == nullptr)
      throw InputError(
          "on daemons a stream reads datasets: give an mpc::File whose path is OWNER:NAME");
    require_no_format(file->path, file->format);
    tercet::v1::Round::Stream::Dataset& dataset = *message.add_datasets();
    dataset.set_input(input);
    dataset.set_name(file->path);
    dataset.mutable_columns()->Add(file->columns.begin(), file->columns.end());
    dataset.set_scale(file->scale);
  }
  return message;
}

}  // namespace

struct FederatedComputation::Contents {
  Program program;
  Stages stages;
  federated::Forms forms;
  FederatedSignature signature;
  /// As daemons get it.
  std::string encoded;
};

// A simulation makes the daemons' checks, so that what passes a test is not refused later.
FederatedComputation::FederatedComputation(const std::string& name, const Program& round,
                                           const FederatedOptions& options) {
  const auto [local, portable] = federated::split_round(name, round, options);
  std::string encoded = federated::encode_stages(portable);
  federated::proven_graphs(federated::decode_stages(encoded));
  contents_ = std::make_shared<const Contents>(Contents{
      round, local, federated::forms_of(local), signature_of(portable), std::move(encoded)});
}

const std::string& FederatedComputation::name() const { return contents_->stages.name; }

const Program& FederatedComputation::computation() const { return contents_->program; }

const FederatedSignature& FederatedComputation::type_signature() const {
  return contents_->signature;
}

const MapReduceForm& FederatedComputation::map_reduce_form() const {
  return contents_->forms.map_reduce;
}

const DistributeAggregateForm& FederatedComputation::distribute_aggregate_form() const {
  return contents_->forms.distribute_aggregate;
}

std::size_t FederatedComputation::hash() const {
  return std::hash<std::string>()(contents_->encoded);
}

bool operator==(const FederatedComputation& left, const FederatedComputation& right) {
  return left.contents_->encoded == right.contents_->encoded;
}

Results FederatedComputation::operator()(Session& session, const RoundOptions& options) const {
  if (session.impl().parties().daemons() != nullptr)
    return session.wait(submit_if_approved(session, job(options)));

  const Stages& stages = contents_->stages;
  require_callable(session, stages, options);
  const std::unique_ptr<RandomStream> random = session.impl().own_randomness();
  federated::Round round(session, stages, contents_->forms);
  federated::Worker worker(stages, round.broadcast(), *random);
  if (!options.contributors.empty()) {
    simulate_contributors(round, worker, *random, options.contributors);
    return round.release();
  }
  round.stream([&](Party party, federated::Words& total) {
    std::int64_t blocks = 0;
    for (const StreamedData& stream : options.streams) {
      if (stream.owner == party) blocks += worker.fold(stream.data, total);
    }
    return blocks;
  });
  return round.release();
}

Job FederatedComputation::job(const RoundOptions& options) const {
  if (!options.contributors.empty()) {
    throw InputError(
        "on daemons each contributor brings its own data, with mpc::Contributor or tercet "
        "contribute; leave out .contributors");
  }
  federated::require_suitable(contents_->stages, !options.streams.empty());
  tercet::v1::Round round;
  round.set_computation(contents_->encoded);
  for (const StreamedData& stream : options.streams) *round.add_streams() = encode_stream(stream);
  if (options.streams.empty()) {
    round.set_population(options.population);
    round.set_seconds(options.deadline.count());
    round.set_target(options.target.value_or(0));
  }
  return job_of_round(round);
}

std::string to_string(const FederatedSignature& signature) {
  return fmt::format(
      "(state {0} at the parties, data {1} at each contributor) -> (state {0}, outputs {2})",
      listed(signature.state), listed(signature.data), listed(signature.outputs));
}

}  // namespace mpc
