#include "training.h"

namespace example {
namespace {

// An owner has whole columns, so it can do this alone, in the clear.
Eigen::MatrixXd standardized(const Eigen::MatrixXd& table) {
  const Eigen::ArrayXXd centered = table.rowwise() - table.colwise().mean();
  return centered.rowwise() / centered.square().colwise().mean().sqrt();
}

}  // namespace

std::optional<double> train(mpc::Session& session, const LoadTable& load) {
  // Every party makes the same calls. Those that do not own a table pass no data for it.
  const auto share_features = [&](mpc::Party owner) {
    return session.share(session.owns(owner) ? standardized(load(owner)) : mpc::Array(),
                         {.owner = owner, .bounds = {-5, 5}});
  };
  const mpc::Tensor x = mpc::concat({share_features(0), share_features(1)}, {.axis = 1});
  const mpc::Party labeller = 2;
  const mpc::Tensor y = session.share(session.owns(labeller) ? load(labeller) : mpc::Array(),
                                      {.owner = labeller, .bounds = {0, 500}});

  const mpc::layers::Linear model(x.shape()[1], 1);
  const mpc::Tensor loss = mpc::layers::mean(mpc::layers::square_error_cost(model(x), y));
  mpc::Program step("example/step");
  step.update(mpc::layers::Sgd(model.parameters(), {.rate = 0.1, .momentum = 0.9}).minimize(loss));
  for (int i = 0; i < 200; ++i) session.run(step);

  const mpc::Array result = session.reveal(loss, {.to = {labeller}});
  if (!session.owns(labeller)) return std::nullopt;
  return result.item();
}

}  // namespace example
