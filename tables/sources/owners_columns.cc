#include "tables/sources/owners_columns.h"

#include "mpc/session/session_impl.h"

namespace mpc::tables {

std::vector<Tensor> OwnersColumns::blocks(const Block& block) const {
  std::vector<Tensor> all;
  all.reserve(own_names.size());
  for (const auto& file : route->files) all.push_back(block(*file, own_names[all.size()]));
  return all;
}

std::vector<OwnersColumns> owners_columns(Session& session, const Table& table) {
  const auto token = session.impl().states().supplied_inputs().session().lock();
  std::vector<OwnersColumns> all;
  for (const Column& column : table.all()) {
    const std::optional<Origin> origin = origin_among(*table.rows(), *column.cells());
    if (!origin) return {};
    const auto& files = origin->route->files;
    if (all.empty() || all.back().route != origin->route)
      all.push_back({origin->route, {}, std::vector<std::vector<std::string>>(files.size())});
    all.back().names.push_back(column.name());
    for (std::size_t k = 0; k < files.size(); ++k) {
      if (files[k]->session().lock() != token) return {};
      all.back().own_names[k].push_back(origin->names[k]);
    }
  }
  return all;
}

Tensor gather(const std::vector<OwnersColumns>& all, const Block& block) {
  std::vector<Tensor> gathered;
  gathered.reserve(all.size());
  for (const OwnersColumns& columns : all) gathered.push_back(columns.gather(block));
  return concat(gathered, {.axis = 1});
}

}  // namespace mpc::tables
