#include <fmt/format.h>

#include "layers/building.h"
#include "tercet/modules.h"

namespace mpc::layers {
namespace {

std::string embedding_title(std::int64_t rows, std::int64_t features) {
  return fmt::format("Embedding({}, {})", rows, features);
}

}  // namespace

Embedding::Embedding(std::int64_t rows, std::int64_t features, const EmbeddingOptions& options) {
  const StateMaker make{embedding_title(rows, features), "embedding", options.name,
                        options.fraction_bits};
  require_sizes(make.layer, {rows, features});
  register_parameter(
      "weight", make("weight", {rows, features}, options.weight_init.value_or(init::normal())));
}

Tensor Embedding::forward(const Tensor& ids) const {
  const Shape shape = weight().shape();
  return within_layer(embedding_title(shape[0], shape[1]), [&] {
    require_ids(ids, "ids");
    return take(weight(), ids);
  });
}

}  // namespace mpc::layers
