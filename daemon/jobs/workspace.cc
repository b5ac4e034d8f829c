#include "daemon/jobs/workspace.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/bundle.h"
#include "daemon/datasets/uploads.h"
#include "daemon/jobs/digests.h"
#include "daemon/jobs/exchange.h"
#include "daemon/server/caller.h"
#include "daemon/server/request_handler.h"
#include "mpc/core/encoding.h"
#include "mpc/engine/inputs.h"
#include "mpc/engine/old_entries.h"
#include "mpc/graph/intervals.h"
#include "mpc/graph/source.h"
#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/session/remote/party_wire.h"
#include "tercet/sources.h"

namespace mpc::daemon {
namespace {

constexpr std::size_t most_forecasts = 256;

std::int64_t elements_of(const v1::Source& source) {
  return Shape(Ints(source.shape().begin(), source.shape().end())).size();
}

// Bytes for that many elements, short of overflow.
std::int64_t bytes_for(std::int64_t elements, std::int64_t each) {
  return std::min(elements, std::int64_t{1} << 50) * each;
}

// They are held before their shape is compared with the input's. A column may be named many times.
std::int64_t words_to_read(const v1::Source& dataset, const ColumnSource& file) {
  const std::int64_t cells =
      dataset.columns().empty() ? 0 : dataset.shape(0) * std::ssize(file.columns);
  const bool sums = file.form == ColumnForm::sums;
  if (!file.total_by && (sums || file.form == ColumnForm::extremes))
    return cells * (sums ? sums_words : 2);
  return is_streamed(file.form) ? 0 : std::max(elements_of(dataset), cells);
}

std::string step_of(Party owner, const Feed& feed) {
  return fmt::format("feed '{}' ({})", feed.name, digest_of("", encode_feed(owner, feed)));
}

// A type from a client has not been through the checks of an input.
void require_declarable(Party owner, const Feed& feed) {
  const Type& type = feed.type;
  const InputOptions options{owner, type.bounds, type.kind, type.fraction_bits};
  if (input(feed.name, type.shape, options).type() != type) {
    throw InputError(fmt::format("input '{}' cannot be a {}", feed.name, to_string(type)));
  }
}

}  // namespace

Workspace::Workspace(const Services& services, std::unique_ptr<Transport> links,
                     Budget::Claim& claim, std::function<void(const std::string&)> tell_operator)
    : services_(services),
      links_(std::move(links)),
      claim_(claim),
      tell_operator_(std::move(tell_operator)),
      engine_(links_->self(), {.threads = services.settings.current()->threads}) {}

void Workspace::reserve(std::int64_t more) {
  const std::shared_ptr<const PartyConfig> config = services_.settings.current();
  const std::int64_t memory = engine_.memory() + more;
  require_room(*config, memory);
  if (claim_.cover(memory, config->memory_budget)) return;
  throw Interrupted(
      fmt::format("{} has not {} MB of memory free now; try again when other jobs have ended",
                  links_->describe(links_->self()), (memory >> 20) + 1));
}

File Workspace::unchanged_file(const v1::Source& dataset) {
  const std::optional<Catalog::Entry> entry = services_.store.catalog.find(dataset.name());
  std::string checksum;
  try {
    if (entry && entry->source.version() == dataset.version()) checksum = checksum_of(entry->path);
  } catch (const InputError& error) {
    tell_operator_(error.what());
  }
  if (entry && checksum == entry->checksum)
    return {.path = entry->path, .format = decode_format(entry->format)};
  throw PolicyError(fmt::format(
      "the file of '{}' at {} is gone, or is no longer the one that was registered; its operator "
      "runs tercet datasets add again",
      dataset.name(), links_->describe(links_->self())));
}

// Why a file is refused says something of its rows, so that goes to its operator alone.
void Workspace::read_own_files(const std::vector<v1::Source>& datasets,
                               const std::function<void(std::vector<File>)>& read) {
  std::vector<File> files;
  std::vector<std::string> names;
  for (const v1::Source& dataset : datasets) {
    files.push_back(unchanged_file(dataset));
    names.push_back(dataset.name());
  }
  try {
    read(files);
  } catch (const Error& error) {
    tell_operator_(error.what());
    throw InputError(fmt::format(
        "{} cannot read '{}' as this job needs it; its operator sees why in tercet jobs list",
        links_->describe(links_->self()), fmt::join(names, "' or '")));
  }
  for (const v1::Source& dataset : datasets) unchanged_file(dataset);
}

void Workspace::feed(Party owner, const Feed& feed, const v1::Source& dataset) {
  secret_inputs_.erase(feed.name);
  std::optional<Held> uploaded;
  in_step(*links_, step_of(owner, feed), [&](v1::StepReport&) {
    require_declarable(owner, feed);
    if (dataset.kind() == v1::Source::UPLOAD) {
      // Every part is sealed, opened and parsed.
      reserve(bytes_for(words_of_upload(dataset), 48) +
              bytes_for(feed.type.shape.size(), is_precise(feed.type.fraction_bits) ? 192 : 16));
      uploaded = select_shares(dataset, services_.store.catalog.shares_of(dataset), feed);
      return;
    }
    if (std::cmp_not_equal(owner.number(), dataset.party())) {
      throw InputError(
          fmt::format("input '{}' belongs to {}, but '{}' is at {}; give it that .owner", feed.name,
                      links_->describe(owner), dataset.name(),
                      links_->describe(static_cast<int>(dataset.party()))));
    }
    if (owner != links_->self()) return;
    Feed local = feed;
    auto& file = std::get<ColumnSource>(local.source);
    reserve(bytes_for(std::max(words_to_read(dataset, file), feed.type.shape.size()), 24));
    read_own_files({dataset}, [&](const std::vector<File>& own) {
      file.path = own[0].path;
      file.format = own[0].format;
      engine_.feed(local);
    });
  });
  if (uploaded) {
    const auto& shares = std::get<Replicated<u64>>(uploaded->value);
    require_one_sharing(*links_, "'" + dataset.name() + "'", {shares});
    const bool as_wanted = uploaded->type.fraction_bits == feed.type.fraction_bits;
    engine_.feed_shares(feed.name, feed.type, owner,
                        as_wanted ? shares : lengthened(engine_, *links_, *uploaded, feed.type));
  }
  secret_inputs_.insert({feed.name, {feed.type, owner}});
}

std::vector<std::string> Workspace::own_texts(const v1::Source& dataset,
                                              const std::string& column) {
  std::vector<std::string> texts;
  if (dataset.kind() != v1::Source::FILE ||
      std::cmp_not_equal(dataset.party(), links_->self().number())) {
    return texts;
  }
  read_own_files({dataset}, [&](const std::vector<File>& own) {
    texts = read_texts(own[0].path, column, own[0].format);
  });
  return texts;
}

void Workspace::feed_shares(Party owner, const Feed& feed) {
  in_step(*links_, step_of(owner, feed), [&](v1::StepReport&) {
    require_declarable(owner, feed);
    reserve(memory_of(feed.type));
  });
  const auto& shares = std::get<Replicated<u64>>(feed.source);
  require_one_sharing(*links_, "input '" + feed.name + "'", {shares});
  engine_.feed_shares(feed.name, feed.type, owner, shares);
  secret_inputs_.insert_or_assign(feed.name, std::pair(feed.type, owner));
}

void Workspace::feed_public(const Feed& feed) {
  reserve(memory_of(feed.type));
  engine_.feed(feed);
}

void Workspace::load(const CheckpointRequest& request, const v1::Source& model) {
  std::vector<Held> states;
  in_step(*links_, "load " + digest_of("", encode_checkpoint(request)), [&](v1::StepReport&) {
    std::int64_t wanted = 0;
    for (const auto& entry : request.entries) wanted += memory_of(entry.type);
    reserve(std::max(bytes_for(elements_of(model), 48), bytes_for(wanted, 3)));
    const v1::Bundle shares = services_.store.catalog.shares_of(model);
    for (const auto& [name, state, type] : request.entries) {
      const auto entry = std::ranges::find(shares.entries(), name, &v1::Bundle::Entry::name);
      if (entry == shares.entries().end()) {
        throw InputError(fmt::format(
            "the model '{}' has no entry '{}'; load the model that was saved", model.name(), name));
      }
      Held held = unpack(*entry);
      held.type = upgraded_type({name, state, type}, held.type);
      held.value = upgraded_value(std::move(held.value), held.type);
      const auto* values = std::get_if<Array>(&held.value);
      const bool fits = values != nullptr ? !first_objection(*values, type)
                                          : contains(type.bounds, held.type.bounds);
      if (!fits || !can_load(type, held.type)) {
        throw InputError(fmt::format("entry '{}' of the model '{}' is a {}, but the state is a {}",
                                     name, model.name(), to_string(held.type), to_string(type)));
      }
      states.push_back(held);
    }
  });
  std::vector<Replicated<u64>> secrets;
  for (const Held& held : states) {
    if (held.type.secret) secrets.push_back(std::get<Replicated<u64>>(held.value));
  }
  require_one_sharing(*links_, "the model '" + model.name() + "'", secrets);
  load_states(engine_, *links_, request, std::move(states));
}

SavedModel Workspace::model_of(const CheckpointRequest& request, const std::string& job,
                               const std::string& client) const {
  require_plain_name(request.folder, "a model");
  SavedModel model;
  const std::map<std::string, Held> states = engine_.states();
  std::int64_t elements = 0;
  for (const auto& [name, state, type] : request.entries) {
    const auto found = states.find(state);
    if (found == states.end()) throw InputError(fmt::format("state '{}' has no value", state));
    elements += found->second.type.shape.size();
    if (elements > std::int64_t{1} << 26)
      throw LimitError("a stored model has at most 67 million elements");
    *model.shares.add_entries() = pack(name, found->second);
  }
  model.source.set_kind(v1::Source::MODEL);
  model.source.set_name(request.folder);
  model.source.set_version(job);
  model.source.set_author(client);
  model.source.add_shape(elements);
  *model.source.mutable_layout() = layout_of(model.shares);
  *model.source.mutable_metadata() = encode_metadata(request.metadata);
  if (model.source.ByteSizeLong() > std::size_t{1} << 20) {
    throw LimitError(
        "a stored model has at most 1 MiB of metadata; keep large values in public states");
  }
  return model;
}

const CostForecast& Workspace::forecast(const Graph& graph) {
  if (const auto found = forecasts_.find(graph.digest()); found != forecasts_.end())
    return found->second;
  if (forecasts_.size() == most_forecasts) forecasts_.clear();
  return forecasts_.emplace(graph.digest(), forecast_of(graph, links_->in_flight())).first->second;
}

void Workspace::admit(const Graph& graph) {
  std::int64_t more = forecast(graph).working_memory;
  for (const Tensor& input : graph.inputs()) {
    const std::optional<Party> owner = owner_of(*input.node());
    if (!owner) continue;
    const auto fed = secret_inputs_.find(input.name());
    if (fed == secret_inputs_.end() || fed->second != std::pair(input.type(), *owner)) {
      refuse_unfed(graph, *input.node(), "the client");
    }
    more += memory_of(input.type());  // It may have yet to be shared.
  }
  reserve(more);
}

RunReport Workspace::run(const RunRequest& request) {
  for (const std::string& name : request.release) secret_inputs_.erase(name);
  RunReport report = engine_.run(*links_, request);
  services_.metrics.count_run({.bytes = report.bytes, .rounds = report.rounds});
  return report;
}

}  // namespace mpc::daemon
