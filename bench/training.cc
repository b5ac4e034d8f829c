#include "bench/training.h"

#include <algorithm>
#include <random>
#include <utility>

#include "tercet/layers.h"

namespace mpc::bench {
namespace {

using namespace layers;

constexpr std::int64_t side = 28;
constexpr std::int64_t classes = 10;
// Each step's rounding stays in the velocity. And an activation near zero may fall on either side,
// which changes one image's gradient, and so shows in the mean of a few. The steps move the last
// layer's parameters by over 0.02.
double tolerance(std::int64_t batch_size) {
  return std::max(0.002, 0.016 / static_cast<double>(batch_size));
}

Trial training_step(Session& session, const Sequential& model, std::int64_t batch_size) {
  // Most labels are of one class, so that the gradients of a batch do not cancel.
  std::mt19937_64 generator(std::random_device{}());
  std::vector<double> pixels(batch_size * side * side);
  for (double& pixel : pixels) pixel = static_cast<double>(generator() % 257) / 256;
  std::vector<std::int64_t> ids(batch_size);
  for (std::int64_t& id : ids)
    id = generator() % 2 == 0 ? 0 : static_cast<std::int64_t>(generator() % classes);

  const Shape shape{batch_size, 1, side, side};
  const Tensor x =
      input("bench/images", shape, {.owner = 0, .bounds = {0, 1}, .fraction_bits = 16});
  const Tensor y = input("bench/labels", {batch_size},
                         {.owner = 1, .bounds = {0, classes - 1}, .kind = Kind::integer});
  const Sgd sgd(model.parameters(), {.rate = 0.01, .momentum = 0.9});
  std::vector<Update> step = sgd.minimize(softmax_cross_entropy(model(x), y));

  Session clear = Session::cleartext();
  for (Session* each : {&session, &clear}) {
    each->feed(x, Array(shape, pixels));
    each->feed(y, ids);
  }
  std::vector<Tensor> flat;
  for (const Tensor& parameter : model.parameters()) {
    clear.run(Program("start").update(parameter, constant(session.reveal(parameter))));
    flat.push_back(reshape(parameter, {-1}));
  }
  const Program program = Program("step").update(step);
  for (int run = 0; run < runs_of_a_trial; ++run) clear.run(program);
  const Tensor all = concat(flat);
  return {all, clear.reveal(all).values(), tolerance(batch_size), std::move(step)};
}

}  // namespace

Trial mlp_step(Session& session, std::int64_t batch_size) {
  const Sequential model(Flatten(), Linear(side * side, 128), Relu(), Linear(128, 128), Relu(),
                         Linear(128, classes));
  return training_step(session, model, batch_size);
}

Trial lenet_step(Session& session, std::int64_t batch_size) {
  const Sequential model(Conv2d(1, 20, 5), MaxPool2d(2), Relu(), Conv2d(20, 50, 5), MaxPool2d(2),
                         Relu(), Flatten(), Linear(800, 500), Relu(), Linear(500, classes));
  return training_step(session, model, batch_size);
}

}  // namespace mpc::bench
