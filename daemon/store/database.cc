#include "daemon/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <utility>

namespace mpc::daemon {
namespace {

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

Database::Database(const std::filesystem::path& path, std::string holder)
    : holder_(std::move(holder)), connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  // A relative path that starts with "file:" could pass for a URI.
  const int status = sqlite3_open(std::filesystem::absolute(path).c_str(), &opened);
  connection_.reset(opened);
  if (status != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, 60'000);
  run("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = FULL");
  run("PRAGMA journal_size_limit = 16777216");
}

void Database::fail() const {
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
  try {
    body();
    run("COMMIT");
  } catch (...) {
    // After a full disk SQLite may have done this itself, and then refuses.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    in_transaction_ = false;
    throw;
  }
  in_transaction_ = false;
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
