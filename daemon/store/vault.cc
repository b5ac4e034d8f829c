#include "daemon/store/vault.h"

#include <fmt/format.h>

#include <utility>

namespace mpc::daemon {
namespace {

constexpr std::size_t piece_bytes = std::size_t{4} << 20;

}  // namespace

std::string Vault::label(const std::string& job, const std::string& item, std::size_t piece,
                         std::size_t pieces) const {
  return fmt::format("tercet.v1 vault {} {} {} {} {}", self_.number(), piece, pieces, job, item);
}

std::string Vault::open_piece(const std::string& label, std::string piece, const std::string& job,
                              const std::string& item) const {
  if (std::optional<std::string> plain = mpc::unseal(key_, label, std::move(piece)))
    return std::move(*plain);
  throw Error(fmt::format(
      "party {} refuses its stored '{}' of job {}: it was damaged, swapped or sealed under "
      "another key; restore the store, or make it again",
      self_.number(), item, job));
}

std::string Vault::seal(const std::string& job, const std::string& item,
                        const google::protobuf::MessageLite& message) const {
  return mpc::seal(key_, label(job, item, 0, 1), message.SerializeAsString());
}

std::string Vault::unseal(const std::string& job, const std::string& item,
                          std::string sealed) const {
  return open_piece(label(job, item, 0, 1), std::move(sealed), job, item);
}

void Vault::put(const std::string& job, const std::string& item,
                const google::protobuf::MessageLite& message) {
  if (!std::in_range<int>(message.ByteSizeLong())) {
    throw LimitError(fmt::format("'{}' is over 2 GiB, the most that a daemon stores as one", item));
  }
  const std::string plain = message.SerializeAsString();
  const std::size_t pieces = plain.size() / piece_bytes + 1;
  database_.transaction([&] {
    database_.require_space(std::ssize(plain));
    erase(job, item);
    for (std::size_t i = 0; i < pieces; ++i) {
      const std::string piece =
          mpc::seal(key_, label(job, item, i, pieces),
                    std::string_view(plain).substr(i * piece_bytes, piece_bytes));
      database_.run("INSERT INTO vault VALUES (?, ?, ?, ?)",
                    {job, item, static_cast<std::int64_t>(i), Database::Blob{piece}});
    }
  });
}

std::optional<std::string> Vault::get(const std::string& job, const std::string& item) const {
  std::vector<Database::Row> rows = database_.run(
      "SELECT sealed FROM vault WHERE job = ? AND item = ? ORDER BY piece", {job, item});
  if (rows.empty()) return std::nullopt;
  std::string plain;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    plain += open_piece(label(job, item, i, rows.size()), std::move(rows[i][0]), job, item);
  }
  return plain;
}

std::int64_t Vault::size(const std::string& job, const std::string& item) const {
  return database_.number(
      "SELECT coalesce(sum(length(sealed)), 0) FROM vault WHERE job = ? AND item = ?", {job, item});
}

std::vector<std::string> Vault::items(const std::string& job, const std::string& prefix) const {
  return database_.column(
      "SELECT item FROM vault WHERE job = ? AND piece = 0 AND instr(item, ?) = 1 ORDER BY item",
      {job, prefix});
}

void Vault::erase(const std::string& job, const std::string& item) {
  database_.run("DELETE FROM vault WHERE job = ? AND item = ?", {job, item});
}

void Vault::erase_all(const std::string& job, const std::string& prefix) {
  database_.run("DELETE FROM vault WHERE job = ? AND instr(item, ?) = 1", {job, prefix});
}

}  // namespace mpc::daemon
