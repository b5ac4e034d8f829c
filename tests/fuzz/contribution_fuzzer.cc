// An input is a ContributorRequest. An enrolled contributor sends it to a party with open rounds,
// having signed each contribution whose signature is one of the words below.
#include <set>

#include "daemon/rounds/contributor_service.h"
#include "federated/contributor/contribution.h"
#include "fuzz/message_mutator.h"
#include "fuzz/party_folder.h"
#include "tercet/eligibility.h"
#include "tercet/v1/eligibility.pb.h"

namespace mpc::testing {
namespace {

namespace v1 = tercet::v1;
using daemon::RoundTable;

constexpr const char* by_ann = "sign as ann";
constexpr const char* by_stranger = "sign as a stranger";
constexpr std::int64_t width = 3;

struct OpenRound {
  std::string id;
  std::string population;
  std::int64_t room;
};

const std::vector<OpenRound> rounds{
    {"first", "phones", 5}, {"full", "phones", 0}, {"other", "clinics", 5}};

// Ann is enrolled among the phones, and Bob in both populations.
struct World {
  World() {
    folder.prepare([&](daemon::Store& store) {
      const auto enrol = [&](const char* population, const char* name, const Identity& identity) {
        const Certificate& certificate = identity.certificate();
        store.roster.add(population,
                         {name, public_key_of(certificate), certificate.fingerprint(), year_2100});
      };
      enrol("phones", "ann", ann);
      for (const char* population : {"phones", "clinics"}) enrol(population, "bob", bob);
      for (const OpenRound& round : rounds) open(store, round);
    });
  }

  static void open(daemon::Store& store, const OpenRound& round) {
    v1::Job job;
    job.set_id(round.id);
    job.set_running(true);
    store.jobs.add(job, {});
    v1::Task task;
    task.set_name(round.id);
    task.set_round(round.id);
    task.set_deadline(year_2100);
    v1::Offer offer;
    offer.set_tag(round.population);
    store.rounds.add({round.id, round.population, task, RoundTable::State::open, width, round.room},
                     offer, {});
  }

  PartyFolder folder;
  Identity ann = Identity::generate("ann");
  Identity bob = Identity::generate("bob");
  Identity stranger = Identity::generate("stranger");
  SigningKey anns_key{ann};
  SigningKey strangers_key{stranger};
};

const World& world() {
  static const World only;
  return only;
}

// Returns the contributions that Ann may make, as they are then sent.
std::set<std::string> sign(v1::ContributorRequest& request) {
  std::set<std::string> hers;
  if (!request.has_upload()) return hers;
  for (v1::Contribution& part : *request.mutable_upload()->mutable_contributions()) {
    const bool is_anns = part.signature() == by_ann;
    if (!is_anns && part.signature() != by_stranger) continue;
    federated::Parts parts{part};
    federated::sign_parts(parts, request.upload().round(), part.contributor(),
                          is_anns ? world().anns_key : world().strangers_key);
    part = parts[0];
    if (is_anns && part.contributor() == "ann") hers.insert(part.SerializeAsString());
  }
  return hers;
}

void check_reply(const v1::ContributorRequest& request, const v1::ContributorReply& reply) {
  require(request.population() == "phones", "only those enrolled in a population are answered");
  require(!reply.has_offer() || reply.offer().tag() == "phones", "an offer is the population's");
  require(reply.receipts_size() == request.upload().contributions_size(),
          "each contribution has a receipt");
  const v1::ContributorRequest::CheckIn& check_in = request.check_in();
  require(!request.has_check_in() || check_in.all() || reply.tasks_size() <= 1,
          "a check-in assigns one task");
  for (const v1::Task& task : reply.tasks()) {
    require(task.name() != "other", "a task is the population's");
    if (!check_in.has_eligibility()) continue;
    const auto is_wanted = [&](const TaskEligibilityInfo::TaskWeight& entry) {
      return entry.task_name == task.name() && entry.weight > 0;
    };
    require(std::ranges::any_of(TaskEligibilityInfo::parse(check_in.eligibility()).task_weights,
                                is_wanted),
            "an assigned task has a weight above 0");
  }
}

// Reads what is stored as the round's collector does.
std::set<std::string> stored(const daemon::Store& store) {
  std::set<std::string> parts;
  for (const OpenRound& round : rounds) {
    std::int64_t cursor = 0;
    for (const RoundTable::Upload& upload : store.rounds.arrivals(round.id, cursor, 1000)) {
      require(round.id == "first", "a round that is full, or another's, takes nothing");
      const v1::Contribution part = store.rounds.part(round.id, upload);
      require(part.has_words() ? std::ssize(part.words()) == 8 * width
                               : part.seed().size() == sizeof(StreamKey),
              "a stored part gives every word");
      std::vector<std::int64_t> words(width);
      federated::expand_part(part, words);
      parts.insert(part.SerializeAsString());
    }
  }
  return parts;
}

/// How many contributions are stored.
std::size_t deliver(std::string_view bytes) {
  v1::ContributorRequest request;
  if (!request.ParseFromString(std::string(bytes))) return 0;
  const std::set<std::string> hers = sign(request);
  const PartyConfig& config = world().folder.config();
  daemon::Store store = world().folder.fresh_store();
  daemon::ContributorService handler(store, config);
  const auto answer_to = [&](const Identity& caller) {
    return unless_refused("",
                          [&] { return handler.answer(request, caller.certificate(), config); });
  };

  require(!answer_to(world().stranger), "a stranger is refused");
  const std::optional<v1::ContributorReply> reply = answer_to(world().ann);
  const std::set<std::string> kept = stored(store);
  require(std::ranges::includes(hers, kept), "only what an enrolled key signed is stored");
  if (!reply) return kept.size();
  check_reply(request, *reply);
  const bool acknowledged = std::ranges::count(reply->receipts(), v1::ContributorReply::STORED) > 0;
  require(acknowledged == !kept.empty(), "a receipt says whether the upload is stored");
  require(answer_to(world().ann) && stored(store) == kept, "sending it again changes nothing");
  return kept.size();
}

std::vector<std::string> examples() {
  std::vector<std::string> all;
  v1::ContributorRequest request;
  request.set_population("phones");
  const auto add = [&] { all.push_back(request.SerializeAsString()); };
  request.set_list(true);
  add();
  request.set_offer("first");
  add();
  request.mutable_check_in()->set_eligibility(
      create_task_eligibility_info(1, {"first", "full", "other"}, {1, 0, 2}).serialize());
  add();
  request.mutable_check_in()->set_all(true);
  add();

  request.mutable_upload()->set_round("first");
  v1::Contribution& part = *request.mutable_upload()->add_contributions();
  part.set_contributor("ann");
  part.set_signature(by_ann);
  part.set_seed(std::string(sizeof(StreamKey), 's'));
  add();
  *request.mutable_upload()->add_contributions() = part;
  part.set_words(std::string(8 * width, 'w'));
  add();
  require(deliver(all.back()) == 2, "the example's uploads are stored");
  request.mutable_upload()->set_round("full");
  add();
  request.set_population("clinics");
  request.mutable_upload()->set_round("other");
  part.set_contributor("bob");
  part.set_signature(by_stranger);
  add();
  return all;
}

}  // namespace
}  // namespace mpc::testing

using namespace mpc::testing;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  deliver(as_text(data, size));
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  static MessageMutator mutator(v1::ContributorRequest::default_instance(), examples(),
                                {.nested = {{"tercet.v1.ContributorRequest.CheckIn.eligibility",
                                             &v1::TaskEligibilityInfo::default_instance()}}});
  return mutator.mutate(data, size, room, seed);
}
