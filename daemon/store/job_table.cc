#include "daemon/store/job_table.h"

#include <algorithm>

namespace mpc::daemon {
namespace {

void rest(v1::Job& job, v1::Job::State state) {
  job.set_state(state);
  job.set_running(false);
  job.clear_note();
  job.clear_fraction();
}

}  // namespace

bool is_open(v1::Job::State state) {
  return state == v1::Job::WAITING || state == v1::Job::PREPARED;
}

void JobTable::add(const v1::Job& job, const v1::Work& work, bool frees_space) {
  const std::string record = job.SerializeAsString();
  const std::string bytes = work.SerializeAsString();
  database_.transaction([&] {
    if (!frees_space) database_.require_space(std::ssize(bytes));
    database_.run("INSERT INTO jobs VALUES (NULL, ?, ?, ?, 0, 0, ?)",
                  {job.id(), job.client(), std::int64_t{job.state()}, Database::Blob{record}});
    database_.run("INSERT INTO works VALUES (?, ?)", {job.id(), Database::Blob{bytes}});
  });
}

std::optional<v1::Job> JobTable::find(const std::string& id) const {
  const auto rows = database_.run("SELECT record FROM jobs WHERE id = ?", {id});
  return rows.empty() ? std::nullopt : std::optional(parsed<v1::Job>(rows[0][0]));
}

v1::Work JobTable::work_of(const std::string& id) const {
  const auto rows = database_.run("SELECT work FROM works WHERE job = ?", {id});
  if (rows.empty())
    throw InputError("job " + id + " ended long ago without starting; ask for it again");
  return parsed<v1::Work>(rows[0][0]);
}

// As the queries here have it.
static_assert(v1::Job::WAITING < 2 && v1::Job::PREPARED < 2 && v1::Job::DONE == 2);

std::vector<v1::Job> JobTable::open() const {
  return parsed<v1::Job>(database_.run("SELECT record FROM jobs WHERE state < 2 ORDER BY +number"));
}

std::vector<v1::Job> JobTable::recent(const std::optional<std::string>& client) const {
  return parsed<v1::Job>(
      database_.run("SELECT record FROM (SELECT * FROM jobs WHERE ?1 = '' OR client = ?1 "
                    "ORDER BY number DESC LIMIT 1000) ORDER BY number",
                    {client.value_or("")}));
}

std::int64_t JobTable::last_sequence() const {
  return database_.number("SELECT max(sequence) FROM jobs");
}

void JobTable::prune_refused(const std::string& client) {
  database_.run(
      "DELETE FROM works WHERE job IN (SELECT id FROM jobs JOIN works ON job = id "
      "WHERE client = ? AND state > 2 AND NOT started "
      "ORDER BY works.rowid DESC LIMIT -1 OFFSET 100)",
      {client});
}

void JobTable::restore_work(const std::string& id, const v1::Work& work) {
  const std::string bytes = work.SerializeAsString();
  database_.run("INSERT OR IGNORE INTO works VALUES (?, ?)", {id, Database::Blob{bytes}});
}

void JobTable::edit(const std::string& id, const std::function<void(v1::Job&)>& change) {
  database_.transaction([&] {
    std::optional<v1::Job> job = find(id);
    if (!job) return;
    const std::string before = job->SerializeAsString();
    change(*job);
    const std::string record = job->SerializeAsString();
    if (record == before) return;
    database_.run(
        "UPDATE jobs SET client = ?, state = ?, sequence = ?, started = started OR ?, record = ? "
        "WHERE id = ?",
        {job->client(), std::int64_t{job->state()}, job->sequence(),
         std::int64_t{job->running() ? 1 : 0}, Database::Blob{record}, id});
  });
}

void JobTable::prepare(const std::string& id, const std::function<void()>& stage) {
  edit(id, [&](v1::Job& job) {
    if (job.state() != v1::Job::WAITING) return;
    stage();
    rest(job, v1::Job::PREPARED);
  });
}

void JobTable::unprepare(const std::string& id) {
  edit(id, [&](v1::Job& job) {
    if (job.state() != v1::Job::PREPARED) return;
    catalog_.discard(id);
    vault_.erase_all(id, result_items);
    rest(job, v1::Job::WAITING);
  });
}

void JobTable::commit(const std::string& id, std::int64_t sequence) {
  edit(id, [&](v1::Job& job) {
    if (job.state() != v1::Job::PREPARED) return;
    for (const std::string& removed : catalog_.commit(id)) end_readers_of(removed);
    rounds_.erase(id);
    vault_.erase_all(id, snapshot_items);
    rest(job, v1::Job::DONE);
    job.set_sequence(sequence);
    marks_.raise(Marks::joint(v1::Mark::COMMITS), sequence);
    job.clear_detail();
    audit_.add(job.client(), "done", id, job.title());
  });
}

void JobTable::end(const std::string& id, v1::Job::State state, const v1::Reply::Failure& failure) {
  edit(id, [&](v1::Job& job) {
    if (!is_open(job.state())) return;
    catalog_.discard(id);
    rounds_.erase(id);
    vault_.erase_all(id);
    rest(job, state);
    *job.mutable_failure() = failure;
    audit_.add(job.client(), state == v1::Job::FAILED ? "failed" : "cancelled", id,
               failure.message());
  });
}

void JobTable::give_up(const std::string& id, v1::Job::State state,
                       const v1::Reply::Failure& failure) {
  database_.transaction([&] {
    const std::optional<v1::Job> job = find(id);
    if (job && job->state() == v1::Job::PREPARED) {
      edit(id, [](v1::Job& record) { record.set_withdrawn(true); });
    } else {
      end(id, state, failure);
    }
  });
}

void JobTable::end_readers_of(const std::string& removed) {
  v1::Reply::Failure failure;
  failure.set_kind(v1::Reply::Failure::INPUT);
  failure.set_message("'" + removed + "', which the job reads, has been removed");
  for (const v1::Job& job : open()) {
    const v1::Work work = work_of(job.id());
    if (std::ranges::count(work.sources(), removed, &v1::Source::name) > 0)
      give_up(job.id(), v1::Job::FAILED, failure);
  }
}

}  // namespace mpc::daemon
