#include "mpc/engine/checkpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <functional>
#include <new>
#include <set>
#include <string>
#include <system_error>

#include "mpc/core/encoding.h"
#include "mpc/core/plain_text.h"
#include "mpc/core/precise.h"
#include "mpc/engine/handshake.h"
#include "mpc/engine/old_entries.h"
#include "mpc/engine/summary.h"
#include "mpc/graph/intervals.h"
#include "mpc/io/atomic_file.h"
#include "mpc/protocols/common/local_shares.h"
#include "tercet/error.h"

// A party writes a save as its pending file, and renames that over its confirmed file only once all
// three have said that theirs is on disk. So wherever a crash falls, there is a save that every
// party holds under one name or the other.
namespace mpc {
namespace {

namespace fs = std::filesystem;

constexpr Digest no_save{};

// What a party tells the others after a step. It holds no secret.
struct Notice {
  Digest confirmed = no_save;
  Digest pending = no_save;
  /// Of a save: this party's random nonce. Of a load: a digest of what all must read alike.
  Digest extra{};

  bool holds(const Digest& id) const { return id != no_save && (id == confirmed || id == pending); }
};
using Notices = std::array<Notice, 3>;

std::vector<std::string> summarize(const CheckpointRequest& request) {
  const bool saves = request.action == CheckpointRequest::Action::save;
  const std::string verb = saves ? "saves" : "loads";
  std::vector<std::string> lines{verb + " a checkpoint"};
  for (const auto& [name, state, type] : request.entries) {
    lines.push_back(fmt::format("{} '{}' (state '{}', {})", verb, name, state, outline_of(type)));
  }
  lines.push_back(verb + " nothing more");
  for (const auto& [key, value] : request.metadata) {
    lines.push_back(fmt::format("saves the metadata '{}'", key));
  }
  lines.emplace_back("has no more metadata");
  return lines;
}

// The steps of one save or load, each of which ends with a round that tells all three how it went.
class Steps {
 public:
  Steps(Transport& transport, const CheckpointRequest& request)
      : transport_(transport), request_(request) {
    Hasher hasher("tercet.v1 checkpoint");
    for (const std::string& line : summarize(request)) hasher.text(line);
    for (const CheckpointRequest::Entry& entry : request.entries) hasher.type(entry.type);
    for (const auto& [key, value] : request.metadata) hasher.text(value);
    digest_ = hasher.finish();
  }

  Notices run(const std::function<void(Notice&)>& step) {
    // On the wire a notice is followed by the text of the failure, if there was one.
    Notice notice;
    std::string failure;
    try {
      step(notice);
    } catch (const Error& error) {
      failure = error.what();
    } catch (const std::bad_alloc&) {
      failure = "it ran out of memory; work on smaller tensors";
    }
    Intent intent{digest_, std::vector<std::byte>(sizeof(Notice) + failure.size()),
                  [this] { return summarize(request_); },
                  [] { return "the text of the metadata, or a state's bounds or fraction bits"; }};
    std::memcpy(intent.notice.data(), &notice, sizeof(Notice));
    std::ranges::copy(std::as_bytes(std::span(failure)), intent.notice.begin() + sizeof(Notice));

    const Agreement agreement = agree(transport_, *entropy_, intent);
    Notices notices;
    for (const Party party : all_parties) {
      const std::vector<std::byte>& bytes = agreement.notices[party.number()];
      if (bytes.size() < sizeof(Notice)) {
        throw PeerError(transport_.describe(party) + " sent a malformed handshake");
      }
      if (bytes.size() > sizeof(Notice)) refuse(party, std::span(bytes).subspan(sizeof(Notice)));
      std::memcpy(&notices[party.number()], bytes.data(), sizeof(Notice));
    }
    return notices;
  }

 private:
  [[noreturn]] void refuse(Party party, std::span<const std::byte> failure) const {
    const std::string cause =
        without_controls({reinterpret_cast<const char*>(failure.data()), failure.size()});
    const bool saves = request_.action == CheckpointRequest::Action::save;
    throw InputError(fmt::format("{} could not {} the checkpoint: {}", transport_.describe(party),
                                 saves ? "save" : "load", cause));
  }

  Transport& transport_;
  const CheckpointRequest& request_;
  Digest digest_{};
  // Not the engine's, so that saving does not change the course of a seeded simulation.
  std::unique_ptr<RandomStream> entropy_ = aes_stream(random_key());
};

// One party's files in a checkpoint's folder.
struct Paths {
  Paths(const fs::path& folder, Party self)
      : confirmed(folder / fmt::format("party{}.shares", self.number())),
        pending(folder / fmt::format("party{}.pending", self.number())),
        lock(folder / fmt::format("party{}.lock", self.number())) {}

  fs::path confirmed;
  fs::path pending;
  fs::path lock;
};

void require_folder_name(const std::string& folder) {
  if (folder.empty()) throw InputError("the path is empty; name a folder");
}

// Opens `path` into `file` if it exists, and returns the id of its save.
Digest open_save(const fs::path& path, Party self, const KeyReader& key,
                 std::optional<ShareFile>& file) {
  std::error_code error;
  if (!exists(fs::symlink_status(path, error)) && error == std::errc::no_such_file_or_directory) {
    return no_save;
  }
  return file.emplace(path, self, key).header().save_id;
}

// A save replaces a file that cannot be loaded.
Digest usable_save(const fs::path& path, Party self, const KeyReader& key) {
  try {
    return ShareFile(path, self, key).header().save_id;
  } catch (const InputError&) {
    return no_save;
  }
}

std::ptrdiff_t holders(const Notices& notices, const Digest& id) {
  return std::ranges::count_if(notices, [&](const Notice& notice) { return notice.holds(id); });
}

// A party's pending file is always newer than its confirmed one.
Digest newest_common(const Notices& notices) {
  for (const Digest& id : {notices[0].pending, notices[0].confirmed}) {
    if (holders(notices, id) == 3) return id;
  }
  return no_save;
}

// The party whose confirmed save the most parties hold.
Party best_supported(const Notices& notices) {
  return std::ranges::max(all_parties, {}, [&](Party party) {
    return holders(notices, notices[party.number()].confirmed);
  });
}

Digest from_nonces(std::string_view purpose, const Notices& notices) {
  Hasher hasher(purpose);
  for (const Notice& notice : notices) hasher.bytes(notice.extra);
  return hasher.finish();
}

// The two summands of one party can add up to a value that it knows, such as its own input. Adding
// r_0 + r_1 + r_2 = 0, from a key that all three have and none stores, makes each file uniform to
// whoever finds it.
std::vector<StoredValue> masked(const CheckpointRequest& request,
                                std::span<const StoredValue> values, Party self,
                                const Notices& notices) {
  const std::unique_ptr<RandomStream> stream =
      aes_stream(key_from(from_nonces("tercet.v1 save mask", notices)));
  std::vector<StoredValue> result(values.begin(), values.end());
  for (std::size_t i = 0; i < result.size(); ++i) {
    auto* shares = std::get_if<Replicated<u64>>(&result[i]);
    if (shares == nullptr) continue;
    *shares = is_precise(request.entries[i].type.fraction_bits)
                  ? as_stored(for_outsider(self, componentwise(as_long, *shares), *stream))
                  : for_outsider(self, *shares, *stream);
  }
  return result;
}

// Returns the type that it was saved with.
Type require_entry(const ShareFile& file, const CheckpointRequest::Entry& wanted) {
  const std::vector<ShareHeader::Entry>& entries = file.header().entries;
  const auto found = std::ranges::find(entries, wanted.name, &ShareHeader::Entry::name);
  Type type = wanted.type;
  type.bounds = {};
  if (found == entries.end()) {
    constexpr std::size_t most_listed = 8;
    std::string names = entries.empty() ? "none" : quoted_name(entries[0].name);
    for (std::size_t i = 1; i < std::min(entries.size(), most_listed); ++i) {
      names += ", " + quoted_name(entries[i].name);
    }
    throw InputError(fmt::format(
        "{} has no entry '{}' (a {}); it holds {}{}. Load the model that was saved", file.path(),
        wanted.name, to_string(type), names, entries.size() > most_listed ? " and more" : ""));
  }
  Type saved = upgraded_type(wanted, found->type);
  if (!can_load(type, saved)) {
    saved.bounds = {};
    throw InputError(fmt::format(
        "entry '{}' of {} is a {}, but the state is a {}. Load the model that was saved",
        wanted.name, file.path(), to_string(saved), to_string(type)));
  }
  // Plans rely on a state's bounds, and no party can look at a secret's values.
  if (type.secret && !contains(wanted.type.bounds, found->type.bounds)) {
    throw InputError(
        fmt::format("entry '{}' of {} is a {}, which may lie outside the bounds of the state, a "
                    "{}. Give the state the bounds that it was saved with",
                    wanted.name, file.path(), to_string(found->type), to_string(wanted.type)));
  }
  return upgraded_type(wanted, found->type);
}

LoadedCheckpoint read_entries(ShareFile& file, const CheckpointRequest& request) {
  std::set<std::string> names;
  std::map<std::string, Type> types;
  for (const CheckpointRequest::Entry& entry : request.entries) {
    types.emplace(entry.name, require_entry(file, entry));
    names.insert(entry.name);
  }
  const std::map<std::string, StoredValue> values = file.read(names);
  LoadedCheckpoint loaded{file.header().metadata, {}};
  for (const CheckpointRequest::Entry& entry : request.entries) {
    loaded.values.push_back(
        {types.at(entry.name), upgraded_value(values.at(entry.name), entry.type)});
    // Plans rely on the bounds of a public state.
    const auto* clear = std::get_if<Array>(&loaded.values.back().value);
    if (clear == nullptr) continue;
    if (const std::optional<std::string> fault = first_objection(*clear, entry.type)) {
      throw InputError(fmt::format("entry '{}' of {}: {}; give the state bounds that hold it",
                                   entry.name, file.path(), *fault));
    }
  }
  return loaded;
}

Digest public_digest(const LoadedCheckpoint& loaded) {
  Hasher hasher("tercet.v1 checkpoint contents");
  hasher.integer(std::ssize(loaded.metadata));
  for (const auto& [key, value] : loaded.metadata) hasher.text(key).text(value);
  for (const Held& held : loaded.values) {
    hasher.type(held.type);
    if (const auto* clear = std::get_if<Array>(&held.value)) hasher.array(*clear);
  }
  return hasher.finish();
}

}  // namespace

void save_checkpoint(Transport& transport, const CheckpointRequest& request,
                     std::span<const StoredValue> values, const KeyReader& key) {
  const Party self = transport.self();
  const Paths paths(request.folder, self);
  Steps steps(transport, request);
  std::optional<WriteLock> lock;
  const Notices held = steps.run([&](Notice& notice) {
    require_folder_name(request.folder);
    if (key) key();  // Without it, good files would be taken for ones to replace.
    lock.emplace(paths.lock);
    notice = {usable_save(paths.confirmed, self, key), usable_save(paths.pending, self, key)};
    aes_stream(random_key())->fill(notice.extra);
  });

  ShareHeader header{.party = self,
                     .save_id = from_nonces("tercet.v1 save id", held),
                     .metadata = request.metadata};
  for (const auto& [name, state, type] : request.entries) header.entries.push_back({name, type});

  bool written = false;
  try {
    steps.run([&](Notice&) {
      // After a crash, the pending file may be this party's only copy of the current checkpoint.
      if (holders(held, held[self.number()].pending) == 3) {
        rename_durably(paths.pending, paths.confirmed);
      }
      write_share_file(paths.pending, header, masked(request, values, self, held), key);
      written = true;
    });
  } catch (const InputError&) {
    // No party will confirm this save. After a lost link one may have, so the file then stays.
    std::error_code ignored;
    if (written) fs::remove(paths.pending, ignored);
    throw;
  }
  steps.run([&](Notice&) {
    rename_durably(paths.pending, paths.confirmed);
    lock.reset();
  });
}

std::optional<LoadedCheckpoint> load_checkpoint(Transport& transport,
                                                const CheckpointRequest& request,
                                                const KeyReader& key) {
  const Party self = transport.self();
  const Paths paths(request.folder, self);
  Steps steps(transport, request);
  std::optional<ShareFile> pending;
  std::optional<ShareFile> confirmed;
  const Notices held = steps.run([&](Notice& notice) {
    require_folder_name(request.folder);
    notice.pending = open_save(paths.pending, self, key, pending);
    notice.confirmed = open_save(paths.confirmed, self, key, confirmed);
  });

  // Without a common save, a confirmed one shows that a file was lost or swapped, not never
  // written.
  const Party witness = best_supported(held);
  const Digest common = newest_common(held);
  const Digest id = common != no_save ? common : held[witness.number()].confirmed;
  if (id == no_save) return std::nullopt;

  LoadedCheckpoint loaded;
  const Notice& own = held[self.number()];
  const Notices read = steps.run([&](Notice& notice) {
    if (!own.holds(id)) {
      throw InputError(fmt::format(
          "{} {} the file of {}; restore this party's file of that save", paths.confirmed.string(),
          confirmed ? "comes from another run or another save than" : "is missing, unlike",
          transport.describe(witness)));
    }
    if (common == no_save) return;
    loaded = read_entries(own.pending == id ? *pending : *confirmed, request);
    notice.extra = public_digest(loaded);
  });

  const auto agrees = [&](Party other) {
    return read[other.number()].extra == read[self.number()].extra;
  };
  if (!agrees(self.next()) || !agrees(self.previous())) {
    steps.run([&](Notice&) {
      if (agrees(self.next()) || agrees(self.previous())) return;
      throw InputError(fmt::format(
          "{} has other public values or metadata than the other parties' files; restore it",
          (own.pending == id ? paths.pending : paths.confirmed).string()));
    });
  }
  return loaded;
}

}  // namespace mpc
