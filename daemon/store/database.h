#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "daemon/store/reserve.h"
#include "tercet/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace mpc::daemon {

/// The disk failed or is full. That may pass, and what was stored before is whole.
class StoreError : public Error {
 public:
  using Error::Error;
};

/// Seconds since 1970.
std::int64_t now();

/// An SQLite file that the daemon's threads and its operator's commands share. A change is on disk
/// when its call returns.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::int64_t, std::string_view, Blob>;
  using Row = std::vector<std::string>;

  /// `holder` names this party in errors, which may reach others and so hold no path.
  Database(const std::filesystem::path& path, std::string holder);

  /// Runs one statement with a value for each `?`, and returns every cell as its bytes.
  std::vector<Row> run(const char* sql, std::initializer_list<Value> values = {});
  /// The first cell as a number, or 0 if there is none.
  std::int64_t number(const char* sql, std::initializer_list<Value> values = {});
  /// The first cell of each row.
  std::vector<std::string> column(const char* sql, std::initializer_list<Value> values = {});
  /// Does all that `body` does, or none of it. It may be nested.
  void transaction(const std::function<void()>& body);
  /// The same for a change that concerns no job's standing, and is not counted below.
  void quiet_transaction(const std::function<void()>& body);

  /// Throws StoreError unless the disk has room for that many more bytes beside its reserve.
  void require_space(std::int64_t bytes) const;
  /// Why nothing new can be stored now, if that is so.
  std::optional<std::string> disk_problem() const;
  /// After a write has failed, finds out whether one would work again.
  void probe();
  /// Takes all that was deleted out of the files, a piece at a time, and gives its space back.
  void sweep();
  /// Lets other threads have the database between the pieces of a long task.
  static void yield();

  /// Counts this process's transactions.
  std::uint64_t changes();
  /// Returns once that count is past `seen`, or after `patience`.
  void await_change(std::uint64_t seen, std::chrono::milliseconds patience);
  /// Counts as a change.
  void nudge();

 private:
  [[noreturn]] void fail();
  sqlite3_stmt* prepared(const char* sql);
  bool clear_log();
  bool make_shrinkable();
  void overwrite_free_pages();

  std::filesystem::path path_;
  std::string holder_;
  Reserve reserve_{path_.parent_path()};
  /// SQLite's code for the failure of the disk, until `probe` succeeds.
  std::atomic<int> disk_failure_ = 0;
  std::recursive_mutex mutex_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  /// Parsing one takes longer than running it.
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>>
      statements_;
  bool in_transaction_ = false;

  std::mutex overwriting_;
  /// How many pages were free, and held only zeros, when `overwrite_free_pages` last ended.
  std::int64_t overwritten_pages_ = 0;

  std::mutex changes_mutex_;
  std::condition_variable changed_;
  std::uint64_t changes_ = 0;
};

/// A message that was stored as a blob.
template <class Message>
Message parsed(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw Error("a record of the store is damaged; restore it");
  return message;
}

/// The first cell of each row, as such a message.
template <class Message>
std::vector<Message> parsed(const std::vector<Database::Row>& rows) {
  std::vector<Message> messages;
  messages.reserve(rows.size());
  for (const Database::Row& row : rows) messages.push_back(parsed<Message>(row.at(0)));
  return messages;
}

}  // namespace mpc::daemon
