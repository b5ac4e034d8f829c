#include "mpc/io/shares/share_file.h"
#include "mpc/core/precise.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "mpc/io/atomic_file.h"
#include "mpc/io/shares/sealed_stream.h"
#include "tercet/error.h"
#include "tercet/v1/checkpoint.pb.h"

namespace mpc {

// SHA-256 of the bytes so far. Unlike Hasher it keeps no copy of them.
class RunningDigest {
 public:
  RunningDigest() { check(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr)); }

  void add(std::span<const std::byte> bytes) {
    check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  Digest value() const {
    const RunningDigest copy;
    Digest digest{};
    check(EVP_MD_CTX_copy_ex(copy.context_.get(), context_.get()));
    check(EVP_DigestFinal_ex(copy.context_.get(), reinterpret_cast<unsigned char*>(digest.data()),
                             nullptr));
    return digest;
  }

 private:
  static void check(int status) {
    if (status != 1) throw Error("OpenSSL could not compute SHA-256");
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

namespace {

using Message = tercet::v1::ShareFileHeader;

constexpr std::string_view magic = "TERCETSH";
// A sealed file has its party's number in place of the header's size, and then a whole plain one.
constexpr std::uint32_t plain_version = 1;
constexpr std::uint32_t sealed_version = 2;
// A plain file that has a precise real, with four words for each component of an element.
constexpr std::uint32_t format_version = 3;
constexpr std::size_t most_header_bytes = 1 << 26;

static_assert(static_cast<int>(Kind::real) == Message::Entry::REAL &&
              static_cast<int>(Kind::integer) == Message::Entry::INTEGER &&
              static_cast<int>(Kind::bit) == Message::Entry::BIT);

std::uint64_t data_bytes(const Type& type) { return stored_words(type) * (type.secret ? 16 : 8); }

std::string sealing_purpose(Party party) {
  return fmt::format("tercet.v1 share file {}", party.number());
}

std::string encode(const ShareHeader& header) {
  Message message;
  message.set_party(header.party.number());
  message.set_save_id(header.save_id.data(), header.save_id.size());
  for (const auto& [key, value] : header.metadata) {
    Message::Note& note = *message.add_metadata();
    note.set_key(key);
    note.set_value(value);
  }
  for (const auto& [name, type] : header.entries) {
    Message::Entry& entry = *message.add_entries();
    entry.set_name(name);
    for (const std::int64_t extent : type.shape.extents()) entry.add_shape(extent);
    entry.set_is_secret(type.secret);
    entry.set_kind(static_cast<Message::Entry::Kind>(type.kind));
    entry.set_fraction_bits(type.fraction_bits);
    entry.set_wraps(type.wraps);
    if (std::isfinite(type.bounds.low())) entry.set_low(type.bounds.low());
    if (std::isfinite(type.bounds.high())) entry.set_high(type.bounds.high());
  }
  return message.SerializeAsString();
}

ShareHeader decode(const std::string& bytes) {
  Message message;
  ShareHeader header;
  if (!message.ParseFromString(bytes) || message.save_id().size() != header.save_id.size()) {
    throw InputError("no header");
  }
  header.party = static_cast<int>(message.party());
  std::ranges::copy(std::as_bytes(std::span(message.save_id())), header.save_id.begin());
  for (const Message::Note& note : message.metadata()) header.metadata[note.key()] = note.value();
  std::set<std::string_view> names;
  for (const Message::Entry& entry : message.entries()) {
    if (!Message::Entry::Kind_IsValid(entry.kind()) || !names.insert(entry.name()).second) {
      throw InputError("a bad entry");
    }
    const Type type{.shape = std::vector<std::int64_t>(entry.shape().begin(), entry.shape().end()),
                    .secret = entry.is_secret(),
                    .kind = static_cast<Kind>(entry.kind()),
                    .fraction_bits = entry.fraction_bits(),
                    .bounds = {entry.has_low() ? entry.low() : Bounds().low(),
                               entry.has_high() ? entry.high() : Bounds().high()},
                    .wraps = entry.wraps()};
    header.entries.push_back({entry.name(), type});
  }
  return header;
}

}  // namespace

void write_share_file(const std::string& path, const ShareHeader& header,
                      std::span<const StoredValue> values, const KeyReader& key) {
  const std::string encoded = encode(header);
  if (encoded.size() > most_header_bytes) {
    throw LimitError(fmt::format(
        "{} would have more than 64 MiB of names and metadata, the limit; shorten them", path));
  }
  AtomicFile file(path);
  std::optional<SealedWriter> sealed;
  if (key) {
    const std::array start{sealed_version, static_cast<std::uint32_t>(header.party.number())};
    file.write(std::as_bytes(std::span(magic)));
    file.write(std::as_bytes(std::span(start)));
    sealed.emplace(file, key(), sealing_purpose(header.party));
  }
  RunningDigest digest;
  const auto write = [&](const auto& range) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(range));
    digest.add(bytes);
    sealed ? sealed->write(bytes) : file.write(bytes);
  };
  write(magic);
  const bool has_precise = std::ranges::any_of(
      header.entries, [](const auto& entry) { return is_precise(entry.type.fraction_bits); });
  write(std::array{has_precise ? format_version : plain_version,
                   static_cast<std::uint32_t>(encoded.size())});
  write(encoded);
  write(digest.value());
  for (const StoredValue& value : values) {
    if (const auto* shares = std::get_if<Replicated<u64>>(&value)) {
      write(shares->first.span());
      write(shares->second.span());
    } else if (const auto& clear = std::get<Array>(value); clear.kind() == Kind::real) {
      write(clear.reals());
    } else {
      write(clear.integers());
    }
  }
  write(digest.value());
  if (sealed) sealed->flush();
  file.commit();
}

ShareFile::ShareFile(const std::string& path, Party party, const KeyReader& key)
    : file_(path), digest_(std::make_unique<RunningDigest>()) {
  if (!magic.starts_with(file_.peek(magic.size()))) {
    throw InputError(
        fmt::format("{} is not a share file, or is corrupt; replace it with a good copy", path));
  }
  std::array<std::uint32_t, 4> start{};
  read_summed(std::as_writable_bytes(std::span(start)));
  const std::uint32_t version = start[2];
  if (version > format_version) {
    throw InputError(fmt::format(
        "{} has format version {}, and this release reads up to version {}; load it with a newer "
        "Tercet",
        path, version, format_version));
  }
  if (version == sealed_version) {
    if (!key) {
      throw InputError(
          fmt::format("{} has format version {}, which is sealed with its party's store key; load "
                      "it under join, with that party's party.toml",
                      path, version));
    }
    require_party(start[3], party);
    sealed_ = std::make_unique<SealedReader>(file_, key(), sealing_purpose(party));
    digest_ = std::make_unique<RunningDigest>();
    read_summed(std::as_writable_bytes(std::span(start)));
  }
  const std::uint32_t size = start[3];
  if (size > most_header_bytes) file_.refuse_corrupt("its header claims more than 64 MiB");
  require(size);
  std::string encoded(size, '\0');
  read_summed(std::as_writable_bytes(std::span(encoded)));
  require_checksum("header");
  try {
    header_ = decode(encoded);
  } catch (const Error&) {
    file_.refuse_corrupt("its header is malformed");
  }
  require_party(header_.party.number(), party);
}

ShareFile::~ShareFile() = default;

std::map<std::string, StoredValue> ShareFile::read(const std::set<std::string>& names) {
  std::map<std::string, StoredValue> values;
  std::vector<std::byte> skipped(1 << 16);
  for (const auto& [name, type] : header_.entries) {
    require(data_bytes(type));
    if (names.contains(name)) {
      values.emplace(name, read_value(type));
      continue;
    }
    for (std::uint64_t left = data_bytes(type); left > 0;) {
      const std::size_t size = std::min<std::uint64_t>(left, skipped.size());
      read_summed(std::span(skipped).first(size));
      left -= size;
    }
  }
  require_checksum("data");
  sealed_ ? sealed_->require_end() : file_.require_end();
  return values;
}

void ShareFile::require_party(std::int64_t found, Party wanted) const {
  if (found == wanted.number()) return;
  throw InputError(fmt::format(
      "{} holds the shares of party {}, not of party {}; give each party its own file and no other",
      path(), found, wanted.number()));
}

void ShareFile::require(std::uint64_t size) const {
  sealed_ ? sealed_->require(size) : file_.require(size);
}

void ShareFile::read_summed(std::span<std::byte> into) {
  sealed_ ? sealed_->read(into) : file_.read(into);
  digest_->add(into);
}

void ShareFile::require_checksum(std::string_view part) {
  const Digest computed = digest_->value();
  Digest stored{};
  read_summed(stored);
  if (stored != computed) file_.refuse_corrupt(fmt::format("its {} fails the checksum", part));
}

StoredValue ShareFile::read_value(const Type& type) {
  const auto fill = [&](auto elements) {
    read_summed(std::as_writable_bytes(std::span(elements.data(), elements.size())));
    return elements;
  };
  const std::size_t size = stored_words(type);
  if (type.secret) return Replicated<u64>{fill(Buffer<u64>(size)), fill(Buffer<u64>(size))};
  if (type.kind == Kind::real) return Array(type.shape, fill(std::vector<double>(size)));
  return Array(type.shape, fill(std::vector<std::int64_t>(size)));
}

}  // namespace mpc
