// Trains a classifier on Fashion-MNIST across three party processes: party 0 has the images, party
// 1 the labels, and the model stays as shares. Beside it runs the same training in the clear, from
// the same weights and on the same batches. It prints the test accuracy of both as CSV.

#include <tercet/tercet.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace {

using namespace mpc::layers;

struct Settings {
  std::string network = "mlp";
  std::string folder = "/usr/share/datasets/fashion-mnist";
  int epochs = 5;
  std::int64_t batch_size = 128;
  std::int64_t train_rows = 60000;
  std::int64_t test_rows = 10000;
  std::int64_t test_every = 235;
};

Sequential make_network(const std::string& name) {
  if (name == "mlp") {
    const LinearOptions kaiming{.weight_init = init::kaiming_uniform()};
    return Sequential(Flatten(), Linear(784, 128, kaiming), Relu(), Linear(128, 128, kaiming),
                      Relu(), Linear(128, 10));
  }
  return Sequential(Conv2d(1, 20, 5), MaxPool2d(2), Relu(), Conv2d(20, 50, 5), MaxPool2d(2), Relu(),
                    Flatten(), Linear(800, 500), Relu(), Linear(500, 10));
}

// The first `rows` images and labels of a pair of files that hold `total`.
std::vector<mpc::Tensor> load(mpc::Session& session, const std::string& prefix, std::int64_t total,
                              std::int64_t rows) {
  const mpc::Tensor images = mpc::input(prefix + "-images", {total, 1, 28, 28},
                                        {.owner = 0, .bounds = {0, 1}, .fraction_bits = 16});
  const mpc::Tensor labels = mpc::input(prefix + "-labels", {total},
                                        {.owner = 1, .bounds = {0, 9}, .kind = mpc::Kind::integer});
  session.feed(images, mpc::File{.path = prefix + "-images-idx3-ubyte.gz", .scale = 1.0 / 255});
  session.feed(labels, prefix + "-labels-idx1-ubyte.gz");
  if (rows == total) return {images, labels};
  return {mpc::slice(images, {.stop = rows}), mpc::slice(labels, {.stop = rows})};
}

// One session's copy of the data and of the model's states.
struct Run {
  Run(mpc::Session opened, const Settings& settings)
      : session(std::move(opened)),
        train(load(session, settings.folder + "/train", 60000, settings.train_rows)),
        tests(session.batches(load(session, settings.folder + "/t10k", 10000, settings.test_rows),
                              250, {.shuffle = false})) {}

  // Only the number of right answers in each batch is opened.
  double accuracy(const Module& model) {
    double right = 0;
    double rows = 0;
    for (const mpc::Batch& batch : tests) {
      right += session
                   .reveal(mpc::sum(
                       mpc::to_integer(mpc::argmax(model(batch[0]), {.axes = {1}}) == batch[1])))
                   .item();
      rows += static_cast<double>(batch.size());
    }
    return right / rows;
  }

  mpc::Session session;
  std::vector<mpc::Tensor> train;
  mpc::Batches tests;
};

void train(const Settings& settings) {
  const Sequential model = make_network(settings.network);
  const Sgd sgd(model.parameters(), {.rate = 0.01, .momentum = 0.9});
  const auto step = [&](const mpc::Tensor& images, const mpc::Tensor& labels) {
    return mpc::Program("fashion/step")
        .update(sgd.minimize(softmax_cross_entropy(model(images), labels)));
  };

  Run secure(mpc::Session::local(), settings);
  Run clear(mpc::Session::cleartext(), settings);
  for (const mpc::Tensor& parameter : model.parameters()) {
    // Initial weights come from the common coin, so opening them tells nothing new.
    clear.session.run(
        mpc::Program("start").update(parameter, mpc::constant(secure.session.reveal(parameter))));
  }

  mpc::Batches batches = secure.session.batches(secure.train, settings.batch_size);
  mpc::Cost cost;
  std::int64_t steps = 0;
  std::cout << "step,epoch,private,cleartext\n";
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    for (const mpc::Batch& batch : batches) {
      cost += secure.session.run(step(batch[0], batch[1])).cost();
      const mpc::Tensor rows = mpc::constant(batch.rows);
      clear.session.run(step(mpc::take(clear.train[0], rows), mpc::take(clear.train[1], rows)));
      if (++steps % settings.test_every != 0 && steps != settings.epochs * batches.size()) continue;
      std::cout << steps << ',' << static_cast<double>(steps) / static_cast<double>(batches.size())
                << ',' << secure.accuracy(model) << ',' << clear.accuracy(model) << '\n'
                << std::flush;
    }
  }
  std::cerr << steps << " private steps took " << cost.seconds << " s and "
            << cost.bytes / 1'000'000 << " MB; the range guard tripped "
            << secure.session.cost().reruns << " times\n";
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  CLI::App app("Private training on Fashion-MNIST, beside the same training in the clear");
  app.option_defaults()->always_capture_default();
  app.add_option("network", settings.network)->check(CLI::IsMember({"mlp", "lenet"}));
  app.add_option("--data", settings.folder, "The folder of the four IDX files");
  app.add_option("--epochs", settings.epochs)->check(CLI::PositiveNumber);
  app.add_option("--batch-size", settings.batch_size)->check(CLI::PositiveNumber);
  app.add_option("--train-rows", settings.train_rows)->check(CLI::Range(1, 60000));
  app.add_option("--test-rows", settings.test_rows)->check(CLI::Range(1, 10000));
  app.add_option("--test-every", settings.test_every, "Steps between tests")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  try {
    train(settings);
  } catch (const mpc::Error& error) {
    std::cerr << "fashion_mnist: " << error.what() << '\n';
    return 1;
  }
}
