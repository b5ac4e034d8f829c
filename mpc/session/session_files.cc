#include <fmt/format.h>

#include <exception>
#include <functional>
#include <optional>

#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/io/arrays/safetensors.h"
#include "mpc/session/session_impl.h"
#include "tercet/error.h"
#include "tercet/session.h"

// The members of Session that keep a model in files.
namespace mpc {
namespace {

using Action = CheckpointRequest::Action;

constexpr std::size_t most_metadata_bytes = 1 << 24;

StateDict merged(const std::vector<StateDict>& parts) {
  StateDict all;
  for (const StateDict& part : parts) {
    for (const auto& [name, state] : part) {
      const Node& node = *state.node();
      if (node.op->source != Source::state) {
        throw InputError(fmt::format(
            "checkpoint entry '{}' is {}, and not a state: store it in an mpc::state first", name,
            node.describe()));
      }
      if (!same_variable(*all.emplace(name, state).first->second.node(), node)) {
        throw InputError(
            fmt::format("two parts of a checkpoint have an entry '{}': put both modules into one, "
                        "or copy one StateDict under other keys",
                        name));
      }
    }
  }
  return all;
}

// Only the recipient does `work`, but if that fails every party throws, and so they stay in step.
void at_recipient(Session& session, Party recipient, const std::function<void()>& work) {
  const auto went_well = [&](bool well) {
    return session.impl().publish("reveal_safetensors", recipient, well ? 1 : 0) == 1;
  };
  try {
    if (session.owns(recipient)) work();
  } catch (const std::exception&) {
    went_well(false);
    throw;
  }
  if (!went_well(true)) {
    throw InputError(
        fmt::format("party {} could not write the safetensors file; its own error says why",
                    recipient.number()));
  }
}

}  // namespace

void Session::save(const std::string& path, const std::vector<StateDict>& parts,
                   const SaveOptions& options) {
  std::size_t metadata_bytes = 0;
  for (const auto& [key, value] : options.metadata) metadata_bytes += key.size() + value.size();
  if (metadata_bytes > most_metadata_bytes) {
    throw LimitError(fmt::format(
        "the metadata for {} is over 16 MiB, the limit; keep large values in public states", path));
  }
  CheckpointRequest request{.action = Action::save, .folder = path, .metadata = options.metadata};
  for (const auto& [name, state] : merged(parts)) {
    request.entries.push_back({name, impl().states().name_of(state), state.type()});
  }
  impl().parties().checkpoint(request);
}

Metadata Session::load(const std::string& path, const std::vector<StateDict>& parts) {
  CheckpointRequest request{.action = Action::load, .folder = path};
  std::vector<Tensor> states;
  for (const auto& [name, state] : merged(parts)) {
    if (is_anonymous(*state.node()) && state.node()->inputs.empty()) {
      throw InputError(fmt::format(
          "checkpoint entry '{}' is the result of share, which never changes: load into an "
          "mpc::state",
          name));
    }
    request.entries.push_back({name, {}, state.type()});
    states.push_back(state);
  }
  std::optional<Metadata> metadata;
  impl().states().assign(states, [&](const std::vector<std::string>& names) {
    for (std::size_t i = 0; i < names.size(); ++i) request.entries[i].state = names[i];
    metadata = impl().parties().checkpoint(request);
    if (!metadata) {
      throw InputError(fmt::format(
          "there is no checkpoint in {}: check the path, or ask find_checkpoint first", path));
    }
  });
  return *metadata;
}

std::optional<Metadata> Session::find_checkpoint(const std::string& path) {
  return impl().parties().checkpoint({.action = Action::load, .folder = path});
}

void Session::reveal_safetensors(const std::string& path, const StateDict& tensors,
                                 Party recipient) {
  Program program("reveal_safetensors");
  for (const auto& [name, tensor] : tensors) {
    require_safetensors_name(name);
    program.reveal(name, tensor, {.to = {recipient}});
  }
  // Opened first, so that nothing is revealed for a path that cannot be written.
  std::optional<AtomicFile> file;
  at_recipient(*this, recipient, [&] { file.emplace(path); });
  const Results results = impl().reveal(program);
  at_recipient(*this, recipient, [&] {
    std::map<std::string, Array> values;
    for (const auto& [name, tensor] : tensors) values.emplace(name, results.at(name));
    write_safetensors(*file, values);
  });
}

}  // namespace mpc
