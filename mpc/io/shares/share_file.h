#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "mpc/core/digest.h"
#include "mpc/core/shares.h"
#include "mpc/io/binary_file.h"
#include "mpc/io/shares/sealing.h"
#include "tercet/files.h"
#include "tercet/party.h"

// One party's file of a checkpoint, in the format of docs/checkpoints.md.
namespace mpc {

/// What a party holds of a state: its values if it is public, and otherwise its shares.
using StoredValue = std::variant<Array, Replicated<u64>>;

struct ShareHeader {
  struct Entry {
    std::string name;
    Type type;
  };

  Party party = 0;
  Digest save_id{};
  Metadata metadata{};
  std::vector<Entry> entries{};
};

/// Gives a party's store key when a file needs it, or throws InputError. Empty if there is none.
using KeyReader = std::function<StoreKey()>;

/// Writes the file atomically, with one value for each entry, and sealed if there is a `key`.
void write_share_file(const std::string& path, const ShareHeader& header,
                      std::span<const StoredValue> values, const KeyReader& key = {});

class RunningDigest;
class SealedReader;

class ShareFile {
 public:
  /// Reads and checks the header. Throws InputError, naming the file, unless it is `party`'s.
  ShareFile(const std::string& path, Party party, const KeyReader& key = {});
  ~ShareFile();

  const std::string& path() const { return file_.path(); }
  const ShareHeader& header() const { return header_; }

  /// Checks all of the data, and returns the entries named. Call it once.
  std::map<std::string, StoredValue> read(const std::set<std::string>& names);

 private:
  void require_party(std::int64_t found, Party wanted) const;
  void require(std::uint64_t size) const;
  void read_summed(std::span<std::byte> into);
  void require_checksum(std::string_view part);
  StoredValue read_value(const Type& type);

  BinaryFile file_;
  /// Unset unless the file is sealed.
  std::unique_ptr<SealedReader> sealed_;
  std::unique_ptr<RunningDigest> digest_;
  ShareHeader header_;
};

}  // namespace mpc
