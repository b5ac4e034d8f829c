#include "federated/contributor/uplink.h"

#include <algorithm>
#include <thread>

#include "tercet/error.h"

namespace mpc::federated {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_pause = 16s;

std::vector<v1::Task> tasks_in(const std::vector<v1::Answer>& answers) {
  const auto& tasks = answers.at(0).contributor().tasks();
  return {tasks.begin(), tasks.end()};
}

}  // namespace

// Every request may be repeated. A party ends an idle call, which may cross a request on its way.
std::vector<v1::Answer> Uplink::ask(
    const std::function<void(Party, v1::ContributorRequest&)>& fill) {
  for (auto pause = 125ms;; pause *= 2) {
    std::vector<v1::Answer> answers = daemons_.ask_each({0, 1, 2}, [&](Party party) {
      v1::Question question;
      question.mutable_contributor()->set_population(population_);
      fill(party, *question.mutable_contributor());
      return question;
    });
    const bool lost = std::ranges::any_of(answers, [](const v1::Answer& answer) {
      return answer.failure().kind() == v1::Reply::Failure::PEER;
    });
    if (!(lost && pause == 125ms) &&
        !(daemons_.met_busy_party() && !lost && pause <= longest_pause)) {
      require_success(answers);
      return answers;
    }
    std::this_thread::sleep_for(pause * (128 + std::to_integer<int>(random_key()[0])) / 256);
  }
}

std::vector<v1::Task> Uplink::list() {
  return tasks_in(ask([](Party, v1::ContributorRequest& request) { request.set_list(true); }));
}

std::vector<v1::Task> Uplink::check_in(const CheckInOptions& options) {
  v1::ContributorRequest::CheckIn message;
  message.set_all(options.all);
  if (options.eligibility) message.set_eligibility(options.eligibility->serialize());
  std::vector<v1::Task> tasks = tasks_in(
      ask([&](Party, v1::ContributorRequest& request) { *request.mutable_check_in() = message; }));
  if (tasks.empty()) daemons_.hang_up();  // Those who wait must leave the calls to the others.
  return tasks;
}

std::optional<v1::Offer> Uplink::offer(const std::string& round) {
  const std::vector<v1::Answer> answers =
      ask([&](Party, v1::ContributorRequest& request) { request.set_offer(round); });
  for (const Party party : all_parties) {
    const v1::ContributorReply& reply = answers.at(party.number()).contributor();
    if (!reply.has_offer()) return std::nullopt;
    if (round_id(reply.offer()) == round) continue;
    throw PeerError(
        cluster().describe(party) +
        " offers another computation than the round's; nothing was sent. Tell the operators");
  }
  return answers[0].contributor().offer();
}

std::vector<Receipt> Uplink::upload(const std::string& round,
                                    const std::vector<Parts>& contributions) {
  const std::vector<v1::Answer> answers = ask([&](Party party, v1::ContributorRequest& request) {
    request.mutable_upload()->set_round(round);
    for (const Parts& parts : contributions)
      *request.mutable_upload()->add_contributions() = parts.at(party.number());
  });
  std::vector<Receipt> receipts(contributions.size(), Receipt::late);
  for (int i = 0; i < std::ssize(receipts); ++i) {
    const auto count = [&](v1::ContributorReply::Receipt receipt) {
      return std::ranges::count_if(answers, [&](const v1::Answer& answer) {
        return i < answer.contributor().receipts_size() &&
               answer.contributor().receipts(i) == receipt;
      });
    };
    if (count(v1::ContributorReply::REPEAT) > 0) receipts[i] = Receipt::repeat;
    if (count(v1::ContributorReply::STORED) == 3) receipts[i] = Receipt::stored;
  }
  return receipts;
}

}  // namespace mpc::federated
