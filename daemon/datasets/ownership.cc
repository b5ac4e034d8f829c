#include "daemon/datasets/ownership.h"

#include <fmt/format.h>

#include "daemon/jobs/exchange.h"

namespace mpc::daemon {

std::string owner_of(const v1::Source& source, const Store& store) {
  const std::optional<v1::Job> job = store.jobs.find(source.version());
  return job ? job->client() : source.author();
}

void require_own_names(const std::vector<std::string>& names, const std::string& client,
                       const Store& store) {
  for (const std::string& name : names) {
    const std::optional<Catalog::Entry> held = store.catalog.find(name);
    if (const std::string owner = held ? owner_of(held->source, store) : client; owner != client) {
      throw PolicyError(fmt::format(
          "'{}' belongs to '{}', who alone may replace it; choose another name", name, owner));
    }
    for (const std::string& job : store.catalog.jobs_staging(name)) {
      if (store.jobs.find(job).value().client() == client) continue;
      throw Interrupted(
          fmt::format("another client is storing '{}' just now; choose another name", name));
    }
  }
}

bool sees_metadata(const Caller& caller, const v1::Source& model, const Store& store) {
  return caller.is(ClientRole::party_operator) || owner_of(model, store) == caller.name;
}

v1::Work with_metadata(v1::Work work, const Store& store) {
  for (v1::Source& source : *work.mutable_sources()) {
    const std::optional<Catalog::Entry> held = store.catalog.find(source.name());
    if (held && held->source.has_metadata()) *source.mutable_metadata() = held->source.metadata();
  }
  return work;
}

v1::Source as_digested_for(const std::string& client, v1::Source source) {
  if (source.author() != client) source.clear_metadata();
  return source;
}

}  // namespace mpc::daemon
