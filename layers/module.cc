#include "tercet/module.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "layers/building.h"
#include "layers/precision.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "tercet/error.h"

namespace mpc::layers {
namespace {

// What `Session::share` returns is a state too, but one that cannot be updated.
Tensor as_state(const std::string& key, const Tensor& value) {
  const Node& node = *value.node();
  const bool is_variable = node.op->source == Source::state && !node.inputs.empty();
  return is_variable
             ? value
             : state(key, value, {.fraction_bits = parameter_bits(value), .anonymous = true});
}

void require_layer(std::size_t index, std::size_t size) {
  if (index < size) return;
  throw InputError(fmt::format("Sequential: it has {} modules, and none at index {}", size, index));
}

}  // namespace

struct Module::Contents {
  struct Entry {
    std::string key;
    Tensor state;
    bool trained;
  };

  // Calls visit(path, contents) for this module and all below it, parents first.
  template <class Visit>
  void walk(const std::string& path, const Visit& visit) {
    visit(path, *this);
    for (const auto& [key, child] : children) child->contents_->walk(path + key + ".", visit);
  }

  const Entry* find(const std::string& key) const {
    const auto found = std::ranges::find(entries, key, &Entry::key);
    return found == entries.end() ? nullptr : &*found;
  }

  void require_new(const std::string& key) const {
    if (key.empty() || key.find('.') != std::string::npos) {
      throw InputError(
          fmt::format("Module: the key '{}' is empty or has a dot: choose another", key));
    }
    const auto has_key = [&](const auto& child) { return child.first == key; };
    if (find(key) != nullptr || std::ranges::any_of(children, has_key)) {
      throw InputError(
          fmt::format("Module: the key '{}' is registered twice: choose another", key));
    }
  }

  // A deque, so that what `registered` returned outlasts a later registration.
  std::deque<Entry> entries;
  std::vector<std::pair<std::string, std::shared_ptr<Module>>> children;
  bool training = true;
};

Module::Module() : contents_(std::make_shared<Contents>()) {}

Tensor Module::operator()(const Tensor& x) const {
  if (MixedPrecision::is_on()) return forward(x);
  const MixedPrecision call(parameters(), {x});
  return call.result(forward(x));
}

std::vector<Tensor> Module::parameters() const {
  std::vector<Tensor> all;
  contents_->walk("", [&](const std::string&, const Contents& module) {
    for (const Contents::Entry& entry : module.entries) {
      const auto is_same = [&](const Tensor& other) {
        return same_variable(*other.node(), *entry.state.node());
      };
      if (entry.trained && std::ranges::none_of(all, is_same)) all.push_back(entry.state);
    }
  });
  return all;
}

StateDict Module::state_dict() const {
  StateDict all;
  contents_->walk("", [&](const std::string& path, const Contents& module) {
    for (const Contents::Entry& entry : module.entries) all.emplace(path + entry.key, entry.state);
  });
  return all;
}

void Module::train(bool on) {
  contents_->walk("", [on](const std::string&, Contents& module) { module.training = on; });
}

bool Module::is_training() const { return contents_->training; }

Tensor Module::register_parameter(const std::string& key, const Tensor& value) {
  contents_->require_new(key);
  const Tensor parameter = as_state(key, value);
  if (!parameter.type().secret || parameter.type().kind != Kind::real) {
    throw InputError(fmt::format(
        "Module: parameter '{}' would be a {}, but must be a secret real: start it from reals, or "
        "use register_buffer",
        key, to_string(parameter.type())));
  }
  contents_->entries.push_back({key, parameter, true});
  return parameter;
}

Tensor Module::register_buffer(const std::string& key, const Tensor& value) {
  contents_->require_new(key);
  contents_->entries.push_back({key, as_state(key, value), false});
  return contents_->entries.back().state;
}

void Module::register_module(const std::string& key, std::shared_ptr<Module> child) {
  contents_->require_new(key);
  if (!child) throw InputError(fmt::format("Module: child '{}' is a null pointer", key));
  child->contents_->walk("", [&](const std::string&, const Contents& module) {
    if (&module != contents_.get()) return;
    throw InputError(fmt::format(
        "Module: child '{}' is or contains its parent: put both in a new module instead", key));
  });
  contents_->children.emplace_back(key, std::move(child));
}

const Tensor& Module::registered(const std::string& key) const {
  const Contents::Entry* entry = contents_->find(key);
  if (entry == nullptr) throw InputError(fmt::format("this layer was made without a {}", key));
  return entry->state;
}

bool Module::has_registered(const std::string& key) const {
  return contents_->find(key) != nullptr;
}

const std::vector<std::pair<std::string, std::shared_ptr<Module>>>& Module::children() const {
  return contents_->children;
}

void Sequential::push_back(std::shared_ptr<Module> layer) {
  register_module(std::to_string(size()), std::move(layer));
}

const Module& Sequential::operator[](std::size_t index) const {
  require_layer(index, size());
  return *children()[index].second;
}

Module& Sequential::operator[](std::size_t index) {
  require_layer(index, size());
  return *children()[index].second;
}

Tensor Sequential::forward(const Tensor& x) const {
  Tensor result = x;
  for (const auto& child : children()) {
    result = within_layer("Sequential[" + child.first + "]",
                          [&] { return child.second->forward(result); });
  }
  return result;
}

}  // namespace mpc::layers
