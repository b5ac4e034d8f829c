#pragma once

#include <array>
#include <span>
#include <string>

#include "federated/contributor/worker.h"
#include "mpc/network/tls/signature.h"

// What passes between contributors and parties.
namespace mpc::federated {

inline constexpr int most_contributions_at_once = 256;
/// For parties 0, 1 and 2.
using Parts = std::array<v1::Contribution, 3>;

/// How many go in one request: about 512 KiB of words.
std::size_t contributions_at_once(const Stages& stages);

/// It promises contributors that no total of fewer than `least` of them is released.
v1::Offer make_offer(const std::string& tag, const std::string& computation, std::int64_t least,
                     const Stages& stages, const Broadcast& broadcast);
/// Throws InputError if the offer's values do not suit the stages.
Broadcast broadcast_of(const v1::Offer& offer, const Stages& stages);
/// A digest of all of it, in hexadecimal.
std::string round_id(const v1::Offer& offer);

/// Each party's part of `words`. Two are seeds, and the third is the words less both their streams.
Parts split_words(std::span<const std::int64_t> words, RandomStream& random);
/// Binds the three parts to each other, to a round and to a contributor.
void sign_parts(Parts& parts, const std::string& round, const std::string& contributor,
                const SigningKey& key);

/// What is signed. The parties count an upload only if they all have this same digest.
Digest upload_digest(const v1::Contribution& part, const std::string& round);
/// Throws InputError unless this is the part that the digests name for `party`, of `width` words.
void require_own_part(const v1::Contribution& part, Party party, std::int64_t width);
/// The words of a part that has passed that.
void expand_part(const v1::Contribution& part, std::span<std::int64_t> into);

}  // namespace mpc::federated
