#include "tercet/session.h"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "mpc/core/forking.h"
#include "mpc/graph/op_def.h"
#include "mpc/graph/source.h"
#include "mpc/session/session_impl.h"
#include "mpc/session/session_tables.h"
#include "tercet/error.h"

namespace mpc {
namespace {

const Node& as_input(const Tensor& tensor) {
  const Node& node = *tensor.node();
  if (node.op->source != Source::input) {
    throw InputError(fmt::format(
        "{} is not an input: only mpc::input and mpc::public_input are fed", node.describe()));
  }
  return node;
}

void require_owner(const Session& session, Party owner, const std::string& what) {
  if (!session.owns(owner)) {
    throw InputError(fmt::format(
        "{} belongs to party {}, and this process is another party: test session.owns() first",
        what, owner.number()));
  }
}

void feed_from(Session& session, const Tensor& input, decltype(Feed::source) source) {
  const Node& node = as_input(input);
  const Feed feed{node.name, node.type, std::move(source)};
  if (const std::optional<Party> owner = owner_of(node)) {
    require_owner(session, *owner, fmt::format("input '{}'", node.name));
    session.impl().parties().feed(*owner, feed);
    return;
  }
  for (const Party party : all_parties) {
    if (session.owns(party)) session.impl().parties().feed(party, feed);
  }
}

}  // namespace

Session::Session(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Session::Session(Session&&) noexcept = default;

Session& Session::operator=(Session&& other) noexcept {
  Session taken(std::move(other));
  impl_.swap(taken.impl_);
  return *this;
}

// Ending a parent's session would write to its links, and wait for threads that only it has.
Session::~Session() {
  if (impl_ && impl_->is_inherited()) std::ignore = impl_.release();
}

Session::Impl& Session::impl() const {
  if (!impl_) throw InputError("this session has been moved from");
  if (impl_->is_inherited()) refuse_after_fork("use its parent's session");
  return *impl_;
}

std::optional<Party> Session::party() const { return impl().parties().self(); }

bool Session::owns(Party party) const { return this->party().value_or(party) == party; }

bool Session::owns(const Tensor& input) const {
  const std::optional<Party> owner = owner_of(as_input(input));
  return !owner || owns(*owner);
}

Tensor Session::share(const Array& values, const InputOptions& options) {
  if (party() && !options.owner) {
    throw InputError("share: under join, say whose data it is, such as {.owner = 0}");
  }
  const Party owner = options.owner.value_or(0);
  if (values.size() > 0) require_owner(*this, owner, "the data passed to share");

  const auto declare = [&](const std::string& name, const Ints& description) {
    InputOptions declared = options;
    declared.owner = owner;
    declared.kind = options.kind.value_or(description.back() == 1 ? Kind::integer : Kind::real);
    return input(name, Ints(description.begin(), description.end() - 1), declared);
  };

  // The owner announces the extents and the kind, or nothing if its values are refused.
  return impl().states().store([&](const std::string& name) {
    Ints description = values.shape().extents();
    description.push_back(values.kind() == Kind::integer ? 1 : 0);
    try {
      if (owns(owner)) feed(declare(name, description), values);
    } catch (const InputError&) {
      impl().parties().publish("share", owner, {});
      throw;
    }
    description = impl().parties().publish("share", owner, description);
    if (description.empty()) {
      throw InputError(fmt::format(
          "share: the data of party {} was refused; its own error says why", owner.number()));
    }
    return declare(name, description);
  });
}

std::int64_t Session::publish(Party owner, std::int64_t number) {
  return impl().publish("publish", owner, number);
}

void Session::feed(const Tensor& input, const Array& values) { feed_from(*this, input, values); }

void Session::feed(const Tensor& input, const File& file) {
  feed_from(
      *this, input,
      ColumnSource{
          .path = file.path, .columns = file.columns, .scale = file.scale, .format = file.format});
}

Results Session::run(const Program& program, const RunOptions& options) {
  return impl().run(program, options);
}

Array Session::reveal(const Tensor& value, const RevealOptions& options) {
  const std::string name = value.name().empty() ? "value" : value.name();
  const Results results = impl().reveal(Program("reveal").reveal(name, value, options));
  return results.has(name) ? results.at(name) : Array();
}

Cost Session::cost() const { return impl().cost(); }

TableInfo inspect_table(Session& session, Party owner, const std::string& path,
                        const CsvFormat& format) {
  require_owner(session, owner, path);
  return session.impl().parties().inspect(owner, path, format);
}

}  // namespace mpc
