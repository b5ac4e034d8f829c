#include "federated/contributor/contribution.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/bundle.h"
#include "mpc/core/hex.h"
#include "mpc/engine/inputs.h"
#include "tercet/error.h"

namespace mpc::federated {
namespace {

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string part_digest(const v1::Contribution& part, Party party) {
  return text_of(Hasher("tercet.v1 part")
                     .integer(party.number())
                     .text(part.seed())
                     .text(part.words())
                     .finish());
}

Array zeros_for(const Type& type) {
  return as_kind(Array(type.shape, Words(type.shape.size())), type.kind);
}

}  // namespace

std::size_t contributions_at_once(const Stages& stages) {
  return std::clamp<std::int64_t>((1 << 16) / stages.width(), 1, most_contributions_at_once);
}

v1::Offer make_offer(const std::string& tag, const std::string& computation, std::int64_t least,
                     const Stages& stages, const Broadcast& broadcast) {
  v1::Computation raised;
  if (!raised.ParseFromString(computation)) throw InputError("the computation is malformed");
  raised.set_min_contributors(least);
  v1::Offer offer;
  offer.set_tag(tag);
  offer.set_computation(raised.SerializeAsString());
  for (const Output& output : stages.prepare.outputs())
    offer.add_broadcast(
        pack("", as_kind(broadcast.at(output.name), output.value.type().kind)).data());
  return offer;
}

Broadcast broadcast_of(const v1::Offer& offer, const Stages& stages) {
  if (offer.broadcast_size() != std::ssize(stages.prepare.outputs()))
    throw InputError("the offer lacks a broadcast value; run one release of Tercet");
  Broadcast values;
  for (const Output& output : stages.prepare.outputs()) {
    v1::Bundle::Entry entry = pack("", zeros_for(output.value.type()));
    entry.set_data(offer.broadcast(static_cast<int>(values.size())));
    values.emplace(output.name, std::get<Array>(unpack(entry).value));
  }
  return values;
}

std::string round_id(const v1::Offer& offer) {
  Hasher hasher("tercet.v1 offer");
  hasher.text(offer.tag()).text(offer.computation());
  for (const std::string& values : offer.broadcast()) hasher.text(values);
  return to_hex(hasher.finish());
}

// The long part goes to a party at random, to spread the load.
Parts split_words(std::span<const std::int64_t> words, RandomStream& random) {
  Parts parts;
  const Party holder = static_cast<int>(random.words<u64>(1)[0] % 3);
  Words rest(words.begin(), words.end());
  Words pad(words.size());
  for (const Party party : {holder.next(), holder.previous()}) {
    StreamKey seed;
    random.fill(seed);
    parts[party.number()].set_seed(text_of(seed));
    expand_part(parts[party.number()], pad);
    std::ranges::transform(rest, pad, rest.begin(),
                           [](u64 x, u64 r) { return static_cast<std::int64_t>(x - r); });
  }
  parts[holder.number()].set_words(text_of(std::as_bytes(std::span(rest))));
  return parts;
}

void sign_parts(Parts& parts, const std::string& round, const std::string& contributor,
                const SigningKey& key) {
  v1::Contribution common;
  common.set_contributor(contributor);
  for (const Party party : all_parties)
    common.add_digests(part_digest(parts[party.number()], party));
  common.set_signature(key.sign(upload_digest(common, round)));
  for (v1::Contribution& part : parts) part.MergeFrom(common);
}

Digest upload_digest(const v1::Contribution& part, const std::string& round) {
  Hasher hasher("tercet.v1 contribution");
  hasher.text(round).text(part.contributor());
  for (const std::string& digest : part.digests()) hasher.text(digest);
  return hasher.finish();
}

void require_own_part(const v1::Contribution& part, Party party, std::int64_t width) {
  const bool fits =
      part.seed().size() == sizeof(StreamKey) || std::ssize(part.words()) == 8 * width;
  const auto is_digest = [](const std::string& bytes) { return bytes.size() == sizeof(Digest); };
  if (fits && part.digests_size() == 3 && std::ranges::all_of(part.digests(), is_digest) &&
      part.digests(party.number()) == part_digest(part, party))
    return;
  throw InputError(fmt::format(
      "the upload is not party {}'s part of a contribution to this round; use the parties' release "
      "of Tercet",
      party.number()));
}

void expand_part(const v1::Contribution& part, std::span<std::int64_t> into) {
  const std::span<std::byte> bytes = std::as_writable_bytes(into);
  if (part.has_words()) {
    std::ranges::copy(std::as_bytes(std::span(part.words())), bytes.begin());
    return;
  }
  StreamKey seed;
  std::ranges::copy(std::as_bytes(std::span(part.seed())), seed.begin());
  aes_stream(seed)->fill(bytes);
}

}  // namespace mpc::federated
