// TERCET_PROGRAMS and TERCET_FIRST_SEED choose a longer batch, or one program.

#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "mpc/ops/builtin.h"
#include "session/random_program.h"
#include "support/sessions.h"
#include "tercet/error.h"

namespace mpc::testing {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

struct Tally {
  int tame = 0;
  int repeated = 0;
  int refused = 0;
  std::set<std::string_view> ops;
};

void check(std::uint64_t seed, Tally& tally) {
  Session session = simulation(seed, seed % 4 == 0);
  const RandomProgram random(seed, session);
  const auto listing = [&] { return "seed " + std::to_string(seed) + random.listing(); };
  tally.tame += random.must_succeed() ? 1 : 0;
  try {
    const Results results = session.run(random.program());
    ASSERT_FALSE(random.must_fail()) << listing();
    tally.repeated += static_cast<int>(results.cost().reruns);
    for (std::size_t i = 0; i < random.values().size(); ++i) {
      const RandomProgram::Value& value = random.values()[i];
      tally.ops.insert(value.tensor.node()->op->name);
      if (value.used) continue;
      const Array got = results.at(std::to_string(i));
      ASSERT_TRUE(value.enclosure.holds(got)) << "v" << i << " is " << got << "\n" << listing();
    }
  } catch (const RangeError& error) {
    ++tally.refused;
    ASSERT_FALSE(random.must_succeed()) << error.what() << "\n" << listing();
  } catch (const Error& error) {
    FAIL() << error.what() << "\n" << listing();
  }
}

TEST(RandomPrograms, AreRightOrRefusedAndNeverRefusedWhileTame) {
  const std::uint64_t first = setting("TERCET_FIRST_SEED", 0);
  const std::uint64_t count = setting("TERCET_PROGRAMS", 1000);
  Tally tally;
  for (std::uint64_t seed = first; seed < first + count; ++seed) check(seed, tally);
  std::cout << count << " programs: " << tally.tame << " tame, " << tally.repeated
            << " repeated wide, " << tally.refused << " refused\n";
  if (count < 1000) return;
  EXPECT_GT(tally.tame, count / 2);
  EXPECT_GT(tally.repeated, count / 50);
  EXPECT_GT(tally.refused, count / 50);
  for (const auto& [name, op] : builtin_ops().ops()) {
    EXPECT_TRUE(op->examples == nullptr || RandomProgram::is_written_out(*op) ||
                tally.ops.contains(name))
        << name << " never ran";
  }
}

}  // namespace
}  // namespace mpc::testing
