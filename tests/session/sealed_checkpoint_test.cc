// The checkpoints of joined parties, which each seals with its store key.
#include <numeric>

#include "mpc/cluster/config.h"
#include "mpc/cluster/trial_cluster.h"
#include "mpc/io/shares/share_file.h"
#include "mpc/network/reserved_port.h"
#include "mpc/session/simulation.h"
#include "session/checkpoints.h"
#include "support/files.h"

namespace mpc {
namespace {

using testing::fails_with;

class SealedCheckpoints : public Checkpoints {
 protected:
  SealedCheckpoints() {
    TrialClusterOptions options{.hosts = {}};
    for (const ReservedPort& port : ports_) options.hosts.push_back(to_string(port.address()));
    write_trial_cluster(at("cluster"), options);
  }

  std::string file_of(Party party, const std::string& name) const {
    return at("cluster/party" + std::to_string(party.number()) + "/" + name);
  }

  void joined(const std::function<void(Session&)>& body) const {
    on_three_threads([&](Party party) {
      Session session = Session::join(file_of(party, "party.toml"));
      body(session);
    });
  }

  std::array<ReservedPort, 3> ports_;
  KeyReader key_ = [] { return StoreKey{std::byte{7}}; };
};

TEST_F(SealedCheckpoints, TheFilesOfJoinedPartiesShowNothingWithoutTheirKeys) {
  joined([&](Session& session) { mpc::save_after(2, session, path_); });
  for (const std::string& name : listing(path_)) {
    const std::string bytes = read_file(std::filesystem::path(path_) / name);
    for (const char* word : {"steps", "count"}) EXPECT_EQ(bytes.find(word), std::string::npos);
  }
  EXPECT_THAT([&] { session_.load(path_, {SavedModel().states()}); },
              fails_with<InputError>("sealed", "under join"));
  joined([&](Session& session) { mpc::expect_resumes(2, session, path_); });
}

TEST_F(SealedCheckpoints, AMissingOrOtherKeyIsNamedAtAllThreeAndNothingIsLost) {
  const std::string key_file = file_of(1, "store.key");
  const std::string aside = file_of(1, "aside.key");
  joined([&](Session& session) {
    const auto at_party_1 = [&](const std::function<void()>& change) {
      if (session.owns(1)) change();
    };
    const auto loading = [&] { session.find_checkpoint(path_); };
    session.save(path_, {}, {.metadata = {{"kept", "yes"}}});

    at_party_1([&] { std::filesystem::rename(key_file, aside); });
    EXPECT_THAT([&] { session.save(path_, {}); }, fails_with<InputError>("party 1", "store.key"));
    EXPECT_THAT(loading, fails_with<InputError>("party 1", "store.key"));
    at_party_1([&] { std::filesystem::copy(file_of(2, "store.key"), key_file); });
    EXPECT_THAT(loading, fails_with<InputError>(second_, "another store key"));
    at_party_1([&] { std::filesystem::rename(aside, key_file); });
    EXPECT_EQ(session.find_checkpoint(path_), (Metadata{{"kept", "yes"}}));
  });
}

TEST_F(SealedCheckpoints, JoinedPartiesOpenTheSamplesOfBothFormats) {
  const std::string samples = TERCET_SOURCE_DIR "/tests/session/checkpoint_v";
  for (const Party party : all_parties) {
    std::ofstream(file_of(party, "store.key")) << std::string(64, "123"[party.number()]);
  }
  for (const char* version : {"1", "2"}) {
    joined([&](Session& session) { mpc::expect_resumes(3, session, samples + version); });
  }
}

TEST_F(SealedCheckpoints, NoByteCanChangeUnnoticed) {
  const std::string path = at("small");
  write_share_file(path, {.party = 1, .entries = {{"w", {.secret = false}}}},
                   std::vector<StoredValue>{Array(0.25)}, key_);
  const std::string good = read_file(path);
  const auto reading = [&] { return ShareFile(path, 1, key_).read({"w"}); };
  EXPECT_EQ(std::get<Array>(reading().at("w")), Array(0.25));
  for (std::size_t i = 0; i < good.size(); ++i) {
    std::string flipped = good;
    flipped[i] ^= 1;
    for (const std::string& bytes : {flipped, good.substr(0, i), good + good[i]}) {
      replace_with(path, bytes);
      EXPECT_THAT(reading, fails_with<InputError>(path)) << i;
    }
  }
}

TEST_F(SealedCheckpoints, AFileOfSeveralPiecesOpensOnlyWithThemInOrder) {
  std::vector<double> values(400'000);
  std::iota(values.begin(), values.end(), 0);
  const std::string path = at("large");
  write_share_file(path, {.entries = {{"w", {.shape = {400'000}, .secret = false}}}},
                   std::vector<StoredValue>{Array(values)}, key_);
  const auto reading = [&] { return ShareFile(path, 0, key_).read({"w"}); };
  EXPECT_EQ(std::get<Array>(reading().at("w")).values(), values);

  constexpr std::ptrdiff_t piece = 4 + 28 + (1 << 20);
  std::string bytes = read_file(path);
  const auto second = bytes.begin() + 32 + piece;
  std::swap_ranges(second, second + piece, second + piece);
  replace_with(path, bytes);
  EXPECT_THAT(reading, fails_with<InputError>("corrupt, or was sealed"));
}

}  // namespace
}  // namespace mpc
