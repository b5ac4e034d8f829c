#include "daemon/datasets/datasets.h"

#include <fmt/format.h>

#include <filesystem>

#include "client/daemon_client.h"
#include "daemon/datasets/uploads.h"
#include "daemon/jobs/digests.h"
#include "daemon/server/caller.h"
#include "mpc/io/arrays/array_file.h"
#include "mpc/session/remote/party_wire.h"

namespace mpc::daemon {

v1::Source register_file(Store& store, const PartyConfig& config, const std::string& name,
                         const std::string& path, const CsvFormat& format) {
  require_plain_name(name, "a dataset");
  Catalog::Entry entry{
      {}, std::filesystem::absolute(path), checksum_of(path), encode_format(format)};
  v1::Source& source = entry.source;
  source.set_kind(v1::Source::FILE);
  source.set_author(config.cluster[config.self].name);
  source.set_name(source.author() + ":" + name);
  source.set_version(new_id());
  source.set_party(config.self.number());
  if (is_array_file(path)) {
    const ArrayFile file(path);
    for (const std::int64_t extent : file.shape().extents()) source.add_shape(extent);
  } else {
    const TableInfo table = inspect_table(path, format);
    source.mutable_columns()->Add(table.columns.begin(), table.columns.end());
    source.mutable_text_columns()->Add(table.text_columns.begin(), table.text_columns.end());
    source.add_shape(table.rows);
    source.add_shape(std::ssize(table.columns));
  }
  store.database.transaction([&] {
    store.catalog.add(entry);
    store.audit.add(source.author(), "registered", "",
                    fmt::format("'{}', version {}", source.name(), source.version()));
  });
  return source;
}

void unregister_file(Store& store, const PartyConfig& config, const std::string& name) {
  const std::string& owner = config.cluster[config.self].name;
  const std::string full = name.find(':') == std::string::npos ? owner + ":" + name : name;
  store.database.transaction([&] {
    const std::optional<Catalog::Entry> entry = store.catalog.find(full);
    if (!entry || entry->source.kind() != v1::Source::FILE) {
      throw InputError(fmt::format(
          "this party has registered no file '{}'; an upload or a model is removed by its author, "
          "with a client.toml",
          full));
    }
    store.catalog.erase(full);
    store.jobs.end_readers_of(full);
    store.audit.add(owner, "removed", "", fmt::format("'{}'", full));
  });
}

TableInfo table_of(const v1::Source& source) {
  return {.columns = {source.columns().begin(), source.columns().end()},
          .rows = source.shape().empty() ? 0 : source.shape(0),
          .text_columns = {source.text_columns().begin(), source.text_columns().end()},
          .uploaded = source.kind() == v1::Source::UPLOAD,
          .first_format = has_first_format(source)};
}

const char* words_for(ColumnForm form) {
  switch (form) {
    case ColumnForm::values:
      return "";
    case ColumnForm::mantissas:
      return "the mantissas of ";
    case ColumnForm::exponents:
      return "the exponents of ";
    case ColumnForm::complete:
    case ColumnForm::present:
      return "which cells are not missing in ";
    case ColumnForm::keys:
    case ColumnForm::canonical_keys:
      return "hashes, which a guess can be checked against, of the texts of ";
    case ColumnForm::digits:
    case ColumnForm::extremes:
      return "every digit of ";
    case ColumnForm::sums:
      return "every digit, and the squares, of ";
    case ColumnForm::categories:
      return "each different text, with its hash and its count, of ";
    default:
      return nullptr;
  }
}

void require_plain_feed(const ColumnSource& source) {
  if (words_for(source.form) == nullptr || !source.dictionaries.empty() || source.total_by ||
      source.fingerprint != 0) {
    throw InputError(
        fmt::format("only train, predict and describe read '{}' in that form", source.path));
  }
  require_no_format(source.path, source.format);
}

}  // namespace mpc::daemon
