// Fits the diabetes data on three local processes, and prints the mean squared error.
#include <tercet/tercet.h>

#include <Eigen/Dense>

#include "layers/building.h"

int main(int argc, char** argv) {
  const std::string folder = argc > 1 ? argv[1] : ".";
  mpc::Session session = mpc::Session::local();
  const auto columns = [&](const std::string& name, std::int64_t width, mpc::Party owner) {
    const mpc::Tensor table = mpc::input(name, {442, width}, {.owner = owner, .bounds = {0, 400}});
    session.feed(table, folder + "/" + name + ".csv");
    return table;
  };
  const mpc::Tensor raw = mpc::concat({columns("clinic", 4, 0), columns("lab", 6, 1)}, {.axis = 1});
  const mpc::Tensor y = columns("registry", 1, 2);
  const mpc::Tensor x = mpc::state("x", mpc::standardize(raw, {.axes = {0}}));

  const Eigen::MatrixXd start = Eigen::MatrixXd::Zero(1, 10);
  const mpc::layers::Linear model(10, 1, {.weight_init = start});
  const mpc::Tensor loss = mpc::layers::mse_loss(model(x), y);
  mpc::Program step("step");
  step.update(mpc::layers::Sgd(model.parameters(), {.rate = 0.1, .momentum = 0.9}).minimize(loss));
  for (int i = 0; i < steps; ++i) session.run(step);
  std::cout << session.reveal(mpc::reshape(loss, {1, 1})).to<Eigen::MatrixXd>() << '\n';
}
