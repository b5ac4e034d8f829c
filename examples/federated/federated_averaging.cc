// Federated averaging of a Fashion-MNIST classifier on daemons. This one process is the analyst and
// also every contributor, each with its own key and 600 images. Beside it runs the same procedure
// in the clear. It prints the test accuracy of both as CSV.

#include <tercet/tercet.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr std::int64_t images_each = 600;
constexpr std::int64_t batch_size = 50;
constexpr std::int64_t pixels = 784;
constexpr double rate = 0.1;

struct Settings {
  std::string config;
  std::vector<std::string> contributors;
  std::string folder = "/usr/share/datasets/fashion-mnist";
  int rounds = 10;
};

mpc::Tensor scores(const mpc::Tensor& images, const std::vector<mpc::Tensor>& model) {
  return mpc::matmul(images, model[0]) + model[1];
}

mpc::FederatedComputation make_round(std::int64_t contributors) {
  const std::vector model{mpc::state("weight", mpc::broadcast_to(mpc::constant(0.0), {pixels, 10})),
                          mpc::state("bias", mpc::broadcast_to(mpc::constant(0.0), {10}))};

  // At each contributor: one epoch of gradient descent from the broadcast model.
  const mpc::Tensor images =
      mpc::contributor_input("images", {images_each, pixels}, {.bounds = {0, 255}}) / 255;
  const mpc::Tensor labels = mpc::contributor_input("labels", {images_each},
                                                    {.bounds = {0, 9}, .kind = mpc::Kind::integer});
  std::vector<mpc::Tensor> local = model;
  for (std::int64_t start = 0; start < images_each; start += batch_size) {
    const mpc::SliceOptions batch{.start = start, .stop = start + batch_size};
    const std::vector<mpc::Tensor> slopes =
        mpc::gradients(mpc::layers::softmax_cross_entropy(scores(mpc::slice(images, batch), local),
                                                          mpc::slice(labels, batch)),
                       local);
    local = {local[0] - rate * slopes[0], local[1] - rate * slopes[1]};
  }

  // At the parties: add the mean change. No contributor's may be longer than 2.
  mpc::Program round("round");
  for (std::size_t i = 0; i < model.size(); ++i) {
    const mpc::Tensor next =
        mpc::clip(model[i], -100, 100) + mpc::federated_mean(local[i] - model[i], {.clip_norm = 2});
    round.update(model[i], next).reveal(model[i].name(), next);
  }
  return {
      "fashion/average",
      round,
      {.min_contributors = contributors, .broadcast = {{"weight", model[0]}, {"bias", model[1]}}}};
}

mpc::Array rows_of(const mpc::Array& all, std::int64_t first, std::int64_t count) {
  const std::int64_t width = all.size() / all.shape()[0];
  const auto part = all.integers().subspan(first * width, count * width);
  return {{count, width}, std::vector(part.begin(), part.end())};
}

double accuracy(const mpc::Results& model, const mpc::Array& images, const mpc::Array& labels) {
  const mpc::Tensor x = mpc::constant(images.reshaped({labels.size(), pixels})) / 255;
  const mpc::Tensor guesses =
      mpc::argmax(scores(x, {mpc::constant(model.at("weight")), mpc::constant(model.at("bias"))}),
                  {.axes = {1}});
  const std::vector<std::int64_t> right =
      mpc::Session::cleartext().reveal(guesses == mpc::constant(labels)).integers();
  return static_cast<double>(std::ranges::count(right, 1)) / static_cast<double>(right.size());
}

mpc::OpenTask await_task(mpc::Contributor& contributor) {
  const auto eligibility = mpc::create_task_eligibility_info(1, {"fashion/average"}, {1});
  for (int tries = 0; tries < 6000; ++tries) {
    for (const mpc::OpenTask& task : contributor.check_in({eligibility})) return task;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  throw mpc::PolicyError("no round opened; see tercet jobs list");
}

void train(const Settings& settings) {
  const auto read = [&](const std::string& name) {
    return mpc::read_array(settings.folder + "/" + name + "-ubyte.gz");
  };
  const mpc::Array images = read("train-images-idx3");
  const mpc::Array labels = read("train-labels-idx1");
  const mpc::Array test_images = read("t10k-images-idx3");
  const mpc::Array test_labels = read("t10k-labels-idx1");
  std::vector<mpc::Guest> guests;
  std::vector<mpc::ContributorData> data;
  for (const std::string& config : settings.contributors) {
    const std::int64_t first = images_each * std::ssize(data);
    data.push_back({{"images", rows_of(images, first, images_each)},
                    {"labels", rows_of(labels, first, images_each)}});
    guests.push_back({config, data.back()});
  }

  const mpc::FederatedComputation average = make_round(std::ssize(data));
  mpc::Contributor host(settings.contributors[0]);
  mpc::Session daemons = mpc::Session::connect(settings.config);
  mpc::Session clear = mpc::Session::cleartext();
  std::cout << "round,private,cleartext\n";
  for (int round = 1; round <= settings.rounds; ++round) {
    const std::string job = daemons.submit(average.job({.target = std::ssize(data)}));
    for (const auto& [receipt, problem] : host.contribute_for(await_task(host), guests)) {
      if (receipt == mpc::Receipt::refused) throw mpc::InputError(problem);
    }
    std::cout << round << ',' << accuracy(daemons.wait(job), test_images, test_labels) << ','
              << accuracy(average(clear, {.contributors = data}), test_images, test_labels) << '\n'
              << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CLI::App app("Federated averaging on Fashion-MNIST, beside the same procedure in the clear");
  app.option_defaults()->always_capture_default();
  app.add_option("contributors", settings.contributors, "The client.toml of each, from 5 to 100")
      ->required()
      ->expected(5, 100);
  app.add_option("--config", settings.config, "An analyst's client.toml")->required();
  app.add_option("--data", settings.folder, "The folder of the four IDX files");
  app.add_option("--rounds", settings.rounds)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  try {
    train(settings);
  } catch (const mpc::Error& error) {
    std::cerr << "federated_averaging: " << error.what() << '\n';
    return 1;
  }
}
