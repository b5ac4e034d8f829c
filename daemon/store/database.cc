#include "daemon/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace mpc::daemon {
namespace {

// With less than this to spare, the disk counts as full.
constexpr std::int64_t least_spare = std::int64_t{1} << 20;

constexpr int busy_milliseconds = 60'000;

// New bytes go to the log first, and are then copied to the database.
std::int64_t space_for(std::int64_t bytes) { return 2 * bytes + least_spare; }

struct Bind {
  sqlite3_stmt* statement;
  int position;

  // SQLite takes a null pointer for NULL.
  static const char* data(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::int64_t number) const {
    return sqlite3_bind_int64(statement, position, number);
  }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, position, data(text), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(Database::Blob blob) const {
    return sqlite3_bind_blob64(statement, position, data(blob.bytes), blob.bytes.size(), nullptr);
  }
};

}  // namespace

std::int64_t now() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

// A relative path that starts with "file:" could pass for a URI.
Database::Database(const std::filesystem::path& path, std::string holder)
    : path_(std::filesystem::absolute(path)),
      holder_(std::move(holder)),
      connection_(nullptr, sqlite3_close) {
  reserve_.lend();
  sqlite3* opened = nullptr;
  const int status = sqlite3_open(path_.c_str(), &opened);
  connection_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, busy_milliseconds);
  if (number("PRAGMA page_count") == 0) run("PRAGMA auto_vacuum = INCREMENTAL");
  run("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  run("PRAGMA journal_size_limit = 16777216");
  run("PRAGMA temp_store = MEMORY");
  // Clearing the pages that a deletion frees would take as much space again in the log. They are
  // left to `sweep`, which overwrites them or cuts them off.
  run("PRAGMA secure_delete = FAST");
  reserve_.refill();
}

void Database::fail() {
  const int code = sqlite3_errcode(connection_.get());
  if (code == SQLITE_FULL || code == SQLITE_IOERR) disk_failure_ = code;
  throw StoreError(fmt::format("the store of {} failed: {}; its operator must check the disk",
                               holder_, sqlite3_errmsg(connection_.get())));
}

sqlite3_stmt* Database::prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end())
    return found->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) fail();
  return statements_.try_emplace(sql, statement, sqlite3_finalize).first->second.get();
}

std::vector<Database::Row> Database::run(const char* sql, std::initializer_list<Value> values) {
  const std::scoped_lock lock(mutex_);
  sqlite3_stmt* statement = prepared(sql);
  const auto rewind = [](sqlite3_stmt* used) {
    sqlite3_reset(used);
    sqlite3_clear_bindings(used);
  };
  const std::unique_ptr<sqlite3_stmt, decltype(rewind)> in_use(statement, rewind);
  int position = 0;
  for (const Value& value : values) {
    if (std::visit(Bind{statement, ++position}, value) != SQLITE_OK) fail();
  }
  std::vector<Row> rows;
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) fail();
    Row& row = rows.emplace_back();
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, i));
      row.emplace_back(bytes, bytes + sqlite3_column_bytes(statement, i));
    }
  }
  return rows;
}

std::int64_t Database::number(const char* sql, std::initializer_list<Value> values) {
  const std::vector<Row> rows = run(sql, values);
  return rows.empty() || rows[0][0].empty() ? 0 : std::stoll(rows[0][0]);
}

std::vector<std::string> Database::column(const char* sql, std::initializer_list<Value> values) {
  std::vector<std::string> cells;
  for (Row& row : run(sql, values)) cells.push_back(std::move(row.at(0)));
  return cells;
}

void Database::transaction(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  quiet_transaction(body);
  if (!in_transaction_) nudge();
}

void Database::quiet_transaction(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  if (in_transaction_) {
    body();
    return;
  }
  run("BEGIN IMMEDIATE");
  in_transaction_ = true;
  const bool lent = reserve_.lend();
  try {
    body();
    run("COMMIT");
  } catch (...) {
    // After a full disk SQLite may have done this itself, and then refuses.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    in_transaction_ = false;
    if (lent || disk_failure_ != 0) clear_log();
    throw;
  }
  in_transaction_ = false;
  if (lent) clear_log();
}

// The log keeps its size until it is told otherwise. Waiting for another program's read here would
// hold up every thread.
bool Database::clear_log() {
  const std::scoped_lock lock(mutex_);
  sqlite3_busy_timeout(connection_.get(), 0);
  const int status = sqlite3_wal_checkpoint_v2(connection_.get(), nullptr,
                                               SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_.get(), busy_milliseconds);
  reserve_.refill();
  return status == SQLITE_OK;
}

void Database::require_space(std::int64_t bytes) const {
  if (reserve_.spare() >= space_for(bytes)) return;
  throw StoreError(fmt::format(
      "the store of {} has no room: its disk is full, or has less than the {} MB that this needs; "
      "its operator must free some",
      holder_, space_for(bytes) / 1'000'000 + 1));
}

std::optional<std::string> Database::disk_problem() const {
  if (reserve_.spare() < least_spare)
    return "its disk is full; free some space, or remove uploads and models";
  const int code = disk_failure_;
  if (code == 0) return std::nullopt;
  return fmt::format("its store cannot be written: {}; check the disk", sqlite3_errstr(code));
}

void Database::probe() {
  if (disk_failure_ == 0) return;
  const std::scoped_lock lock(mutex_);
  quiet_transaction([&] { run("PRAGMA application_id = 0"); });
  disk_failure_ = 0;
}

// A store of the first format cannot give pages back until it has been written anew.
bool Database::make_shrinkable() {
  const std::scoped_lock lock(mutex_);
  if (number("PRAGMA auto_vacuum") != 0) return true;
  const std::int64_t pages = number("PRAGMA page_count") - number("PRAGMA freelist_count");
  if (reserve_.spare() < space_for(pages * number("PRAGMA page_size"))) return false;
  // The copy is too large for memory, and perhaps for the temporary folder.
  std::string folder = path_.parent_path();
  sqlite3_temp_directory = folder.data();
  const auto restore = [](sqlite3* connection) {
    sqlite3_temp_directory = nullptr;
    sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", nullptr, nullptr, nullptr);
  };
  const std::unique_ptr<sqlite3, decltype(restore)> meanwhile(connection_.get(), restore);
  run("PRAGMA temp_store = FILE");
  run("PRAGMA auto_vacuum = INCREMENTAL");
  run("VACUUM");
  return true;
}

// Until there is room for that, zeros take up its free pages for a moment.
void Database::overwrite_free_pages() {
  const std::scoped_lock one_at_a_time(overwriting_);
  const std::int64_t free = number("PRAGMA freelist_count");
  if (free <= overwritten_pages_) {
    overwritten_pages_ = free;
    return;
  }
  quiet_transaction([&] { run("CREATE TABLE IF NOT EXISTS zeros (bytes BLOB)"); });
  while (const std::int64_t pages = std::min<std::int64_t>(number("PRAGMA freelist_count"), 256)) {
    quiet_transaction([&] {
      run("INSERT INTO zeros VALUES (zeroblob(?))", {pages * number("PRAGMA page_size")});
    });
    yield();
  }
  quiet_transaction([&] { run("DELETE FROM zeros"); });
  overwritten_pages_ = number("PRAGMA freelist_count");
}

void Database::yield() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

void Database::sweep() {
  if (make_shrinkable()) {
    while (number("PRAGMA freelist_count") > 0) {
      quiet_transaction([&] { run("PRAGMA incremental_vacuum(256)"); });
      yield();
    }
  } else {
    overwrite_free_pages();
  }
  for (int tries = 0; !clear_log(); ++tries) {
    if (tries == 50) {
      throw StoreError(fmt::format(
          "the store of {} cannot clear its log: its disk fails, or another program is reading it",
          holder_));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

std::uint64_t Database::changes() {
  const std::scoped_lock lock(changes_mutex_);
  return changes_;
}

void Database::await_change(std::uint64_t seen, std::chrono::milliseconds patience) {
  std::unique_lock lock(changes_mutex_);
  changed_.wait_for(lock, patience, [&] { return changes_ != seen; });
}

void Database::nudge() {
  const std::scoped_lock lock(changes_mutex_);
  ++changes_;
  changed_.notify_all();
}

}  // namespace mpc::daemon
