// An analyst asks how many contributors have used each word of a list. The counts get noise, and
// blocked words are never counted. It prints them as CSV.

#include <tercet/tercet.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace {

constexpr std::int64_t words_each = 8;

struct Settings {
  std::string config;
  std::string word_list;
  std::vector<std::string> blocked;
  std::int64_t contributors = 100;
  double epsilon = 4;
};

mpc::Dictionary make_dictionary(const Settings& settings) {
  mpc::DictionaryOptions options{.unk = 0};
  const mpc::Dictionary all = mpc::Dictionary::from_word_list(settings.word_list, options);
  for (std::int32_t id = 1; id < all.size(); ++id) {
    if (std::ranges::count(settings.blocked, all.reverse_lookup(id)) > 0)
      options.blocklist.push_back(id);
  }
  return mpc::Dictionary::from_word_list(settings.word_list, options);
}

void count_words(const Settings& settings) {
  const mpc::Dictionary dictionary = make_dictionary(settings);
  std::vector<std::int64_t> shown;
  for (std::int64_t id = 1; id < dictionary.size(); ++id) {
    if (!dictionary.is_blocked(id)) shown.push_back(id);
  }

  // At each contributor: 1 for every word among its first eight. A blocked word counts as unknown.
  const mpc::Tensor ids = mpc::contributor_input(
      "words", {words_each},
      {.rows = mpc::Rows::first, .columns = {"word"}, .dictionary = dictionary});
  const mpc::Tensor used =
      mpc::max(mpc::to_integer(mpc::one_hot(ids, dictionary.size())), {.axes = {0}});
  // At the parties.
  const mpc::Tensor users = mpc::federated_sum(used, {.clip_norm = std::sqrt(words_each)});
  mpc::Program round("round");
  round.reveal("users", mpc::take(users, mpc::constant(shown)));

  const mpc::FederatedComputation frequencies("words/frequencies", round,
                                              {.min_contributors = settings.contributors / 2,
                                               .privacy = mpc::Privacy{settings.epsilon, 1e-6}});
  mpc::Session session = mpc::Session::connect(settings.config);
  const std::vector<std::int64_t> counts =
      frequencies(session, {.target = settings.contributors}).at("users").integers();
  std::cout << "word,contributors\n";
  for (std::size_t i = 0; i < shown.size(); ++i)
    std::cout << dictionary.reverse_lookup(shown[i]) << ',' << counts[i] << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CLI::App app("Word frequencies over many contributors, with differential privacy");
  app.option_defaults()->always_capture_default();
  app.add_option("words", settings.word_list, "A file with a word on each line")->required();
  app.add_option("--config", settings.config, "An analyst's client.toml")->required();
  app.add_option("--block", settings.blocked, "Words to leave out of the result");
  app.add_option("--contributors", settings.contributors, "How many to wait for")
      ->check(CLI::Range(5, 1'000'000));
  app.add_option("--epsilon", settings.epsilon);
  CLI11_PARSE(app, argc, argv);
  try {
    count_words(settings);
  } catch (const mpc::Error& error) {
    std::cerr << "word_frequencies: " << error.what() << '\n';
    return 1;
  }
}
