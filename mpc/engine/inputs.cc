#include "mpc/engine/inputs.h"

#include <fmt/format.h>

#include <cmath>

#include "mpc/core/encoding.h"
#include "mpc/engine/executor.h"
#include "mpc/graph/source.h"
#include "mpc/io/arrays/array_file.h"
#include "tercet/error.h"

namespace mpc {
namespace {

constexpr std::byte missing{0};
constexpr std::byte fresh{1};
constexpr std::byte shared{2};

bool feeds(Party party, const Node& input) { return owner_of(input).value_or(party) == party; }

// Calls visit(input, party, status) for each input and each party that feeds it.
template <class Visit>
void for_each_status(const Graph& graph, const Inputs::Notices& notices, Visit visit) {
  std::array<std::size_t, 3> read{};
  for (const Tensor& input : graph.inputs()) {
    for (const Party party : all_parties) {
      if (!feeds(party, *input.node())) continue;
      const std::vector<std::byte>& notice = notices[party.number()];
      const std::size_t position = read[party.number()]++;
      visit(*input.node(), party, position < notice.size() ? notice[position] : missing);
    }
  }
}

// Whether one of the shapes is a vector, and the other a single row or column of its length.
bool same_vector(const Shape& a, const Shape& b) {
  const Shape& matrix = a.rank() == 2 ? a : b;
  return a.rank() + b.rank() == 3 && matrix.rank() == 2 && a.size() == b.size() &&
         (matrix[0] == 1 || matrix[1] == 1);
}

// A file may also split each row differently: [60000, 28, 28] fills [60000, 784].
void require_shape(const Feed& feed, const Shape& given) {
  const Shape& shape = feed.type.shape;
  const auto* file = std::get_if<ColumnSource>(&feed.source);
  const bool same_rows =
      given.rank() > 0 && shape.rank() > 0 && given[0] == shape[0] && given.size() == shape.size();
  if (given == shape || same_vector(given, shape) || (file != nullptr && same_rows)) return;
  throw ShapeError(fmt::format("input '{}' has shape {}, but {} has shape {}", feed.name,
                               to_string(shape), file != nullptr ? file->path : "its data",
                               to_string(given)));
}

Array read_file(const Feed& feed, const ColumnSource& source) {
  const bool real = feed.type.kind == Kind::real;
  if (!std::isfinite(source.scale) || source.scale == 0) {
    throw InputError(
        fmt::format("input '{}': {} cannot be scaled by {}; give a factor such as 1.0 / 255",
                    feed.name, source.path, source.scale));
  }
  if (!real && source.scale != 1) {
    throw InputError(
        fmt::format("input '{}' holds integers, so {} cannot be scaled; make the input real",
                    feed.name, source.path));
  }
  if (source.form != ColumnForm::values || !is_array_file(source.path)) {
    return read_columns(source, feed.type);
  }
  if (!source.columns.empty()) {
    throw InputError(
        fmt::format("input '{}': {} is an array, with no named columns; feed all of it", feed.name,
                    source.path));
  }
  ArrayFile file(source.path);
  require_shape(feed, file.shape());
  return file.read(real ? std::optional(source.scale) : std::nullopt);
}

// Only their number counts where there are no values. A pool would keep their pages for the whole
// session.
template <Word W>
Value words_to_share(const std::optional<Array>& values, const Type& type) {
  const BufferPool::Scope heap(nullptr);
  return values ? encode<W>(*values, type.fraction_bits) : Buffer<W>(type.shape.size());
}

Task<void> share_into(Channel channel, Step step, std::vector<Value> words,
                      Replicated<u64>* shares) {
  const Value result = co_await run_in_chunks(channel, step, words);
  *shares = at_rest(result);
}

}  // namespace

Storage storage_of(const Type& type) {
  return {.size = static_cast<std::size_t>(type.shape.size()),
          .precise = is_precise(type.fraction_bits)};
}

Value for_a_run(const Replicated<u64>& shares, const Type& type) {
  if (!is_precise(type.fraction_bits)) return shares;
  return componentwise(as_long, shares);
}

Replicated<u64> at_rest(const Value& shares) {
  const auto* precise_shares = std::get_if<Replicated<u248>>(&shares);
  return precise_shares != nullptr ? as_stored(*precise_shares) : std::get<Replicated<u64>>(shares);
}

Array as_kind(const Array& values, Kind kind) {
  if ((values.kind() == Kind::real) == (kind == Kind::real)) return values;
  if (kind == Kind::real) return {values.shape(), values.values()};
  return {values.shape(), std::vector<std::int64_t>(values.reals().begin(), values.reals().end())};
}

void refuse_unfed(const Graph& graph, const Node& input, const std::string& party) {
  throw InputError(
      fmt::format("program '{}' reads input '{}' ({}), which {} has not fed: call feed first",
                  graph.program().name(), input.name, to_string(input.type), party));
}

Array checked_values(const Feed& feed) {
  const auto* file = std::get_if<ColumnSource>(&feed.source);
  const Array values = file != nullptr ? read_file(feed, *file) : std::get<Array>(feed.source);
  require_shape(feed, values.shape());
  if (const std::optional<std::string> fault = first_objection(values, feed.type)) {
    throw InputError(fmt::format("input '{}'{}: {}", feed.name,
                                 file != nullptr ? " from " + file->path : "", *fault));
  }
  return as_kind(values, feed.type.kind).reshaped(feed.type.shape);
}

void Inputs::feed(const Feed& feed) {
  const Array checked = checked_values(feed);
  Fed& fed = fed_[{feed.name, feed.type.secret}] = {feed.type, checked};
  if (!feed.type.secret) fed.digest = Hasher("tercet.v1 public input").array(checked).finish();
}

void Inputs::feed_shares(const std::string& name, const Type& type, Party owner,
                         Replicated<u64> shares) {
  if (owner == self_) fed_[{name, true}] = {type, std::nullopt};
  shares_[{name, owner}] = std::move(shares);
}

std::int64_t Inputs::memory() const {
  std::int64_t bytes = 0;
  for (const auto& [key, fed] : fed_) bytes += fed.values ? 8 * fed.values->size() : 0;
  for (const auto& [key, shares] : shares_) bytes += 16 * std::ssize(shares);
  return bytes;
}

void Inputs::release(const std::string& name) {
  fed_.erase({name, true});
  for (const Party owner : all_parties) shares_.erase({name, owner});
}

const Inputs::Fed* Inputs::find(const Node& input) const {
  const auto found = fed_.find({input.name, input.type.secret});
  return found != fed_.end() && found->second.type == input.type ? &found->second : nullptr;
}

std::vector<std::byte> Inputs::notice(const Graph& graph) const {
  std::vector<std::byte> notice;
  for (const Tensor& input : graph.inputs()) {
    if (!feeds(self_, *input.node())) continue;
    const Fed* fed = find(*input.node());
    if (fed == nullptr) {
      notice.push_back(missing);
    } else {
      notice.push_back(fed->values && fed->type.secret ? fresh : shared);
    }
  }
  return notice;
}

Digest Inputs::public_digest(const Node& input) const {
  const Fed* fed = find(input);
  return fed != nullptr ? fed->digest : Digest{};
}

void Inputs::require_fed(const Graph& graph, const Notices& notices, const Transport& transport) {
  for_each_status(graph, notices, [&](const Node& input, Party party, std::byte status) {
    if (status == missing) refuse_unfed(graph, input, transport.describe(party));
  });
}

void Inputs::share_new(const Graph& graph, const Notices& notices, const ProtocolSuite& suite,
                       Scheduler& scheduler) {
  for_each_status(graph, notices, [&](const Node& input, Party owner, std::byte status) {
    if (status != fresh) return;
    std::optional<Array> values;
    if (owner == self_) values = std::exchange(fed_.at({input.name, true}).values, std::nullopt);
    const Storage storage = storage_of(input.type);
    const Value words = storage.precise ? words_to_share<u248>(values, input.type)
                                        : words_to_share<u64>(values, input.type);
    scheduler.spawn([&](Channel channel) {
      return share_into(channel, suite.input(0, owner, storage), {words},
                        &shares_[{input.name, owner}]);
    });
  });
  scheduler.run();
}

Value Inputs::load(const Node& input) const {
  if (input.type.secret) return for_a_run(shares_.at({input.name, owner_of(input)}), input.type);
  return fed_.at({input.name, false}).values.value_or(Array());
}

}  // namespace mpc
