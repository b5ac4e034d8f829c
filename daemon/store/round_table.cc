#include "daemon/store/round_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace mpc::daemon {
namespace {

constexpr std::size_t most_tries = 16;
constexpr const char* offer_item = "round/offer";
constexpr const char* states_item = "round/states";

std::vector<RoundTable::Round> rounds_in(const std::vector<Database::Row>& rows) {
  std::vector<RoundTable::Round> rounds;
  rounds.reserve(rows.size());
  for (const Database::Row& row : rows) {
    rounds.push_back({row[0], row[2], parsed<v1::Task>(row[3]),
                      static_cast<RoundTable::State>(std::stoi(row[4])), std::stoll(row[5]),
                      std::stoll(row[6])});
  }
  return rounds;
}

std::optional<RoundTable::Round> round_in(const std::vector<Database::Row>& rows) {
  return rows.empty() ? std::nullopt : std::optional(rounds_in(rows)[0]);
}

std::string item_for(const RoundTable::Upload& upload) {
  return "upload/" + upload.contributor + "/" + upload.digest;
}

}  // namespace

bool takes_uploads(const RoundTable::Round& round) {
  return round.state == RoundTable::State::open && now() < round.task.deadline();
}

void RoundTable::add(const Round& round, const v1::Offer& offer, const v1::Bundle& states) {
  const std::string task = round.task.SerializeAsString();
  database_.transaction([&] {
    erase(round.job);
    while (erase_some_uploads(round.job)) {
    }
    database_.run("INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?)",
                  {round.job, round.task.round(), round.population, Database::Blob{task},
                   static_cast<std::int64_t>(round.state), round.width, round.room});
    vault_.put(round.job, offer_item, offer);
    vault_.put(round.job, states_item, states);
  });
}

void RoundTable::advance(const std::string& job, State state) {
  database_.run("UPDATE rounds SET state = ?2 WHERE job = ?1 AND state < ?2",
                {job, static_cast<std::int64_t>(state)});
}

void RoundTable::erase(const std::string& job) {
  database_.transaction([&] {
    database_.run("DELETE FROM rounds WHERE job = ?", {job});
    erase_some_uploads(job);
    vault_.erase_all(job, "round/");
  });
}

// So few that the reserve of a full disk has room for the pages that change.
bool RoundTable::erase_some_uploads(const std::string& job) {
  return !database_
              .run(
                  "DELETE FROM uploads WHERE number IN (SELECT number FROM uploads INDEXED BY "
                  "uploads_by_job WHERE job = ? LIMIT 256) RETURNING number",
                  {job})
              .empty();
}

void RoundTable::sweep() {
  for (std::string job;;) {
    job = database_.column("SELECT min(job) FROM uploads WHERE job > ?", {job}).at(0);
    if (job.empty()) return;
    for (bool more = !of_job(job); more;) {
      database_.quiet_transaction([&] { more = !of_job(job) && erase_some_uploads(job); });
      Database::yield();
    }
  }
}

std::optional<RoundTable::Round> RoundTable::of_job(const std::string& job) const {
  return round_in(database_.run("SELECT * FROM rounds WHERE job = ?", {job}));
}

std::optional<RoundTable::Round> RoundTable::find(const std::string& population,
                                                  const std::string& id) const {
  return round_in(
      database_.run("SELECT * FROM rounds WHERE id = ? AND population = ?", {id, population}));
}

std::vector<RoundTable::Round> RoundTable::of_population(const std::string& population) const {
  return rounds_in(
      database_.run("SELECT * FROM rounds WHERE population = ? ORDER BY rowid", {population}));
}

std::optional<v1::Offer> RoundTable::offer(const std::string& job) const {
  const std::optional<std::string> bytes = vault_.get(job, offer_item);
  return bytes ? std::optional(parsed<v1::Offer>(*bytes)) : std::nullopt;
}

std::int64_t RoundTable::offer_bytes(const std::string& job) const {
  return vault_.size(job, offer_item);
}

v1::Bundle RoundTable::states(const std::string& job) const {
  return parsed<v1::Bundle>(vault_.get(job, states_item).value_or(""));
}

// No try replaces another: the earlier one may be the one that all three have.
v1::ContributorReply::Receipt RoundTable::accept(Round& round, const Upload& upload,
                                                 const v1::Contribution& part) {
  const std::vector<Database::Row> tries =
      database_.run("SELECT digest, taken FROM uploads WHERE job = ? AND contributor = ?",
                    {round.job, upload.contributor});
  const auto any = [&](std::size_t column, const std::string& cell) {
    return std::ranges::any_of(tries,
                               [&](const Database::Row& row) { return row[column] == cell; });
  };
  if (any(0, upload.digest)) return v1::ContributorReply::STORED;
  if (any(1, "1")) return v1::ContributorReply::REPEAT;
  if (!takes_uploads(round) || (tries.empty() && round.room == 0))
    return v1::ContributorReply::LATE;
  if (tries.size() >= most_tries) {
    throw LimitError(
        fmt::format("'{}' has made {} uploads to this round, the limit; wait for the next",
                    upload.contributor, most_tries));
  }
  const std::string sealed = vault_.seal(round.job, item_for(upload), part);
  database_.require_space(std::ssize(sealed));
  database_.run("INSERT INTO uploads VALUES (NULL, ?, ?, ?, 0, ?)",
                {round.job, upload.contributor, upload.digest, Database::Blob{sealed}});
  if (tries.empty())
    database_.run("UPDATE rounds SET room = ? WHERE job = ?", {--round.room, round.job});
  return v1::ContributorReply::STORED;
}

std::vector<RoundTable::Upload> RoundTable::arrivals(const std::string& job, std::int64_t& cursor,
                                                     std::int64_t count) const {
  std::vector<Upload> uploads;
  for (const Database::Row& row :
       database_.run("SELECT number, contributor, digest FROM uploads INDEXED BY uploads_by_job "
                     "WHERE job = ? AND number > ? ORDER BY number LIMIT ?",
                     {job, cursor, count})) {
    cursor = std::stoll(row[0]);
    uploads.push_back({row[1], row[2]});
  }
  return uploads;
}

bool RoundTable::can_take(const std::string& job, const Upload& upload) const {
  return database_.number(
             "SELECT max(digest = ?) > max(taken) FROM uploads WHERE job = ? AND contributor = ?",
             {upload.digest, job, upload.contributor}) == 1;
}

v1::Contribution RoundTable::part(const std::string& job, const Upload& upload) const {
  std::vector<std::string> sealed = database_.column(
      "SELECT sealed FROM uploads WHERE job = ? AND contributor = ? AND digest = ?",
      {job, upload.contributor, upload.digest});
  if (sealed.empty()) throw Error("the round has been ended");
  return parsed<v1::Contribution>(vault_.unseal(job, item_for(upload), std::move(sealed[0])));
}

void RoundTable::mark_taken(const std::string& job, const std::vector<Upload>& uploads) {
  database_.quiet_transaction([&] {
    for (const Upload& upload : uploads)
      database_.run("UPDATE uploads SET taken = 1 WHERE job = ? AND contributor = ?",
                    {job, upload.contributor});
  });
}

void RoundTable::unmark_all(const std::string& job) {
  database_.run("UPDATE uploads SET taken = 0 WHERE job = ? AND taken", {job});
}

}  // namespace mpc::daemon
