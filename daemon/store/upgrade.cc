#include "daemon/store/upgrade.h"

#include <array>
#include <map>
#include <string>

#include "daemon/consent/review.h"
#include "daemon/jobs/digests.h"
#include "daemon/store/json_recipes.h"

namespace mpc::daemon {
namespace {

constexpr std::array second_format{
    "CREATE TABLE marks (number INTEGER PRIMARY KEY AUTOINCREMENT, kind INTEGER, party INTEGER, "
    "name BLOB, part BLOB, value INTEGER, UNIQUE (kind, party, name, part))",
    "ALTER TABLE roster ADD COLUMN edition INTEGER DEFAULT 0",
    "CREATE TABLE client_keys (name TEXT, fingerprint TEXT, holder TEXT, roles TEXT, PRIMARY KEY "
    "(name, fingerprint))",
    // The first format knew clients by name alone. Whoever is admitted at the upgrade is that
    // client.
    "INSERT INTO client_keys SELECT DISTINCT client, '', client, '' FROM jobs",
};

// What is damaged or refused stays as it is, so that it fails by itself and the rest still opens.
void unless_refused(const std::function<void()>& step) {
  try {
    step();
  } catch (const StoreError&) {
    throw;
  } catch (const Error&) {
    return;
  }
}

// A recipe has other digests as a message than it had as JSON. Approvals and rules are named by
// those digests, so they are renamed with it.
class RecipeUpgrade {
 public:
  RecipeUpgrade(Store& store, const Cluster& cluster)
      : store_(store), names_(party_names(cluster)) {}

  void run() {
    std::vector<v1::Job> jobs = parsed<v1::Job>(store_.database.run("SELECT record FROM jobs"));
    std::erase_if(jobs, [](const v1::Job& job) { return job.rule().empty(); });
    for (const v1::Job& job : jobs) {
      // The first release took other steps through a recipe, so one that was under way starts
      // again.
      store_.vault.erase_all(job.id(), snapshot_items);
      unless_refused([&] { convert_work(job); });
    }
    for (const v1::Job& job : jobs) {
      store_.jobs.edit(job.id(), [&](v1::Job& record) {
        record.set_digest(renamed(job.digest()));
        record.set_rule(renamed(job.rule()));
        record.set_grant(renamed(job.grant()));
      });
    }
    for (const v1::Grant& grant :
         parsed<v1::Grant>(store_.database.run("SELECT record FROM grants")))
      convert_grant(grant);
  }

 private:
  void convert_work(const v1::Job& job) {
    v1::Work work = store_.jobs.work_of(job.id());
    const std::string text = work.json_recipe();
    *work.mutable_recipe() = recipe_from_json(text);
    const std::string bytes = work.SerializeAsString();
    store_.database.run("UPDATE works SET work = ? WHERE job = ?",
                        {Database::Blob{bytes}, job.id()});
    digests_[job.digest()] = job_digest(job.client(), work);
    if (digests_.contains(job.rule())) return;
    // A rule must not come to admit other columns than its operator saw.
    const Review found = review(work, job.client(), names_);
    if (!found.unfit_for_rule.empty()) objections_[job.rule()] = found.unfit_for_rule;
    const v1::Work& rule = found.rule.value();
    v1::Work as_approved = rule;
    as_approved.set_json_recipe(text);
    if (rule_digest(job.client(), as_approved) == job.rule())
      digests_[job.rule()] = rule_digest(job.client(), rule);
  }

  // One that cannot be renamed would never admit a job again, so it ends and says so.
  void convert_grant(v1::Grant grant) {
    if (store_.jobs.find(grant.job()).value_or(v1::Job()).rule().empty()) return;
    const std::string id = grant.id();
    if (digests_.contains(id)) {
      grant.set_id(digests_.at(id));
      grant.set_former_id(id);
    } else if (!grant.revoked()) {
      grant.set_revoked(true);
      grant.set_note(objections_.contains(id)
                         ? objections_.at(id)
                         : "the upgrade could not carry it over, since the store had forgotten its "
                           "job or this release does not run that as it was approved; submit the "
                           "job and approve it again");
    }
    const std::string record = grant.SerializeAsString();
    store_.database.run("UPDATE grants SET id = ?, record = ? WHERE id = ?",
                        {grant.id(), Database::Blob{record}, id});
  }

  std::string renamed(const std::string& digest) const {
    const auto found = digests_.find(digest);
    return found == digests_.end() ? digest : found->second;
  }

  Store& store_;
  analytics::PartyNames names_;
  /// Both by the digests of the first format.
  std::map<std::string, std::string> digests_;
  std::map<std::string, std::string> objections_;
};

}  // namespace

void upgrade_to_second_format(Store& store, const Cluster& cluster) {
  Database& database = store.database;
  for (const char* statement : second_format) database.run(statement);
  RecipeUpgrade(store, cluster).run();
  for (const v1::Grant& grant : parsed<v1::Grant>(database.run("SELECT record FROM grants")))
    store.marks.record(grant);
  for (const Database::Row& row : database.run("SELECT population, job, rho FROM privacy"))
    store.marks.raise(Marks::joint(v1::Mark::PRIVACY_SPENT, row[0], row[1]), std::stoll(row[2]));
  database.run("DROP TABLE privacy");
  database.run("PRAGMA user_version = 2");
}

void convert_results(Store& store) {
  for (const Database::Row& row :
       store.database.run("SELECT job, item FROM vault WHERE piece = 0 AND item IN (?, ?)",
                          {caller_items, party_items})) {
    try {
      store.database.transaction([&] {
        auto result = parsed<v1::Result>(store.vault.get(row[0], row[1]).value_or(""));
        if (convert_report(result)) store.vault.put(row[0], row[1], result);
      });
    } catch (const Error&) {
      continue;
    }
  }
}

}  // namespace mpc::daemon
