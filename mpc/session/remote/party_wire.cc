#include "mpc/session/remote/party_wire.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "mpc/core/precise.h"
#include "mpc/graph/serialize.h"
#include "tercet/error.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;
using Columns = v1::Request::Feed::Columns;
using Failure = v1::Reply::Failure;

// Job files and the daemons' stores hold these numbers.
constexpr bool numbered(ColumnForm form, Columns::Form number) {
  return static_cast<int>(form) == number;
}
static_assert(numbered(ColumnForm::values, Columns::VALUES) &&
              numbered(ColumnForm::mantissas, Columns::MANTISSAS) &&
              numbered(ColumnForm::exponents, Columns::EXPONENTS) &&
              numbered(ColumnForm::complete, Columns::COMPLETE) &&
              numbered(ColumnForm::keys, Columns::KEYS) &&
              numbered(ColumnForm::distinct_keys, Columns::DISTINCT_KEYS) &&
              numbered(ColumnForm::repeats, Columns::REPEATS) &&
              numbered(ColumnForm::firsts, Columns::FIRSTS) &&
              numbered(ColumnForm::empty_rows, Columns::EMPTY_ROWS) &&
              numbered(ColumnForm::categories, Columns::CATEGORIES) &&
              numbered(ColumnForm::guessed_categories, Columns::GUESSED_CATEGORIES) &&
              numbered(ColumnForm::sums, Columns::SUMS) &&
              numbered(ColumnForm::extremes, Columns::EXTREMES) &&
              numbered(ColumnForm::long_mantissas, Columns::LONG_MANTISSAS) &&
              numbered(ColumnForm::key_like, Columns::KEY_LIKE) &&
              numbered(ColumnForm::present, Columns::PRESENT) &&
              numbered(ColumnForm::canonical_keys, Columns::CANONICAL_KEYS) &&
              numbered(ColumnForm::digits, Columns::DIGITS) &&
              numbered(ColumnForm::whole_numbers, Columns::WHOLE_NUMBERS) &&
              numbered(ColumnForm::canonical_firsts, Columns::CANONICAL_FIRSTS) &&
              numbered(ColumnForm::category_slots, Columns::CATEGORY_SLOTS));

Shape shape_of(const auto& message) {
  return std::vector<std::int64_t>(message.shape().begin(), message.shape().end());
}

void set_shape(auto& message, const Shape& shape) {
  for (const std::int64_t extent : shape.extents()) message.add_shape(extent);
}

void announce(v1::Elements& elements, const Array& array) {
  set_shape(elements, array.shape());
  elements.set_integer(array.kind() == Kind::integer);
}

void write_array(MessageStream& stream, const Array& array) {
  stream.write(array.kind() == Kind::integer ? std::as_bytes(array.integers())
                                             : std::as_bytes(array.reals()));
}

template <class T>
Array read_elements(MessageStream& stream, const Shape& shape) {
  stream.expect(static_cast<std::uint64_t>(shape.size()), sizeof(T));
  std::vector<T> values(static_cast<std::size_t>(shape.size()));
  stream.read(std::as_writable_bytes(std::span(values)));
  return {shape, std::move(values)};
}

Array read_array(MessageStream& stream, const v1::Elements& elements) {
  return elements.integer() ? read_elements<std::int64_t>(stream, shape_of(elements))
                            : read_elements<double>(stream, shape_of(elements));
}

void encode(Columns& message, const ColumnSource& source) {
  message.set_path(source.path);
  for (const std::string& name : source.columns) message.add_names(name);
  message.set_form(static_cast<Columns::Form>(source.form));
  message.set_centered(source.centered);
  message.set_scale(source.scale);
  if (source.format != CsvFormat()) *message.mutable_format() = encode_format(source.format);
  message.set_allows_missing(source.allows_missing);
  for (const std::vector<std::string>& words : source.dictionaries) {
    message.add_dictionaries()->mutable_words()->Add(words.begin(), words.end());
  }
  if (source.total_by) message.add_total_by(*source.total_by);
  message.set_fingerprint(source.fingerprint);
}

void write_shares(MessageStream& stream, const Replicated<u64>& shares) {
  stream.write(std::as_bytes(shares.first.span()));
  stream.write(std::as_bytes(shares.second.span()));
}

Replicated<u64> read_shares(MessageStream& stream, std::size_t size) {
  stream.expect(size, 2 * sizeof(u64));
  const Replicated<u64> shares{Buffer<u64>(size), Buffer<u64>(size)};
  stream.read(std::as_writable_bytes(shares.first.span()));
  stream.read(std::as_writable_bytes(shares.second.span()));
  return shares;
}

Failure::Kind kind_of(const std::exception* error) {
  if (dynamic_cast<const InputError*>(error) != nullptr) return Failure::INPUT;
  if (dynamic_cast<const ShapeError*>(error) != nullptr) return Failure::SHAPE;
  if (dynamic_cast<const RangeError*>(error) != nullptr) return Failure::RANGE;
  if (dynamic_cast<const PeerError*>(error) != nullptr) return Failure::PEER;
  if (dynamic_cast<const PolicyError*>(error) != nullptr) return Failure::POLICY;
  if (dynamic_cast<const LimitError*>(error) != nullptr) return Failure::LIMIT;
  return Failure::OTHER;
}

}  // namespace

v1::CsvFormat encode_format(const CsvFormat& format) {
  v1::CsvFormat message;
  if (format.separator) message.set_separator(std::string(1, *format.separator));
  if (format.decimal) message.set_decimal(std::string(1, *format.decimal));
  return message;
}

CsvFormat decode_format(const v1::CsvFormat& message) {
  const auto mark = [](const std::string& bytes) {
    if (bytes.size() > 1) throw InputError("a separator or a decimal mark must be one byte");
    return bytes.empty() ? std::nullopt : std::optional(bytes.front());
  };
  return {.separator = mark(message.separator()), .decimal = mark(message.decimal())};
}

void require_no_format(const std::string& dataset, const CsvFormat& format) {
  if (format == CsvFormat()) return;
  throw InputError(fmt::format(
      "'{}' is read as its owner registered it; leave out the separator and the decimal mark",
      dataset));
}

v1::Request::Feed encode_feed(Party owner, const Feed& feed) {
  v1::Request::Feed message;
  message.set_name(feed.name);
  message.set_owner(owner.number());
  write_type(*message.mutable_type(), feed.type);
  if (const auto* values = std::get_if<Array>(&feed.source)) {
    announce(*message.mutable_values(), *values);
  } else if (const auto* columns = std::get_if<ColumnSource>(&feed.source)) {
    encode(*message.mutable_columns(), *columns);
  } else {
    message.set_shares(true);
  }
  return message;
}

ColumnSource decode_columns(const Columns& message) {
  if (!Columns::Form_IsValid(message.form())) {
    throw InputError("a feed has an unknown form; run one release of Tercet at both ends");
  }
  ColumnSource source{.path = message.path(),
                      .columns = {message.names().begin(), message.names().end()},
                      .form = static_cast<ColumnForm>(message.form()),
                      .centered = message.centered(),
                      .scale = message.scale(),
                      .format = decode_format(message.format()),
                      .allows_missing = message.allows_missing(),
                      .fingerprint = message.fingerprint()};
  for (const Columns::Words& dictionary : message.dictionaries()) {
    source.dictionaries.emplace_back(dictionary.words().begin(), dictionary.words().end());
  }
  if (!message.total_by().empty()) source.total_by = message.total_by(0);
  return source;
}

void write_feed(MessageStream& stream, Party owner, const Feed& feed) {
  v1::Request request;
  *request.mutable_feed() = encode_feed(owner, feed);
  stream.write(request);
  if (const auto* values = std::get_if<Array>(&feed.source)) write_array(stream, *values);
  if (const auto* shares = std::get_if<Replicated<u64>>(&feed.source))
    write_shares(stream, *shares);
}

Feed read_feed(MessageStream& stream, const v1::Request::Feed& message) {
  Feed feed{.name = message.name(), .type = read_type(message.type()), .source = {}};
  if (message.has_values()) {
    feed.source = read_array(stream, message.values());
  } else if (message.has_shares()) {
    feed.source = read_shares(stream, stored_words(feed.type));
  } else {
    feed.source = decode_columns(message.columns());
  }
  return feed;
}

void write_table(MessageStream& stream, const TableInfo& table) {
  v1::Reply reply;
  for (const std::string& name : table.columns) reply.mutable_table()->add_columns(name);
  reply.mutable_table()->set_rows(table.rows);
  reply.mutable_table()->set_fingerprint(table.fingerprint);
  for (const std::string& name : table.text_columns) reply.mutable_table()->add_text_columns(name);
  stream.write(reply);
}

TableInfo read_table(const v1::Reply::Table& message) {
  return {.columns = {message.columns().begin(), message.columns().end()},
          .rows = message.rows(),
          .text_columns = {message.text_columns().begin(), message.text_columns().end()},
          .fingerprint = message.fingerprint()};
}

void write_report(MessageStream& stream, const RunReport& report) {
  v1::Reply reply;
  v1::Reply::Report& message = *reply.mutable_report();
  message.set_bytes(report.bytes);
  message.set_rounds(report.rounds);
  message.set_reruns(report.reruns);
  for (const Cost& cost : report.profile) {
    v1::Reply::Report::Account& account = *message.add_profile();
    account.set_seconds(cost.seconds);
    account.set_bytes(cost.bytes);
    account.set_rounds(cost.rounds);
  }
  for (const auto& [name, array] : report.opened) {
    v1::Reply::Report::Output& output = *message.add_opened();
    output.set_name(name);
    announce(*output.mutable_elements(), array);
  }
  for (const auto& [name, shares] : report.shares) {
    v1::Reply::Report::Output& output = *message.add_shares();
    output.set_name(name);
    output.mutable_elements()->add_shape(std::ssize(shares));
    output.mutable_elements()->set_integer(true);
  }
  stream.write(reply);
  for (const auto& [name, array] : report.opened) write_array(stream, array);
  for (const auto& [name, shares] : report.shares) write_shares(stream, shares);
}

RunReport read_report(MessageStream& stream, const v1::Reply::Report& message) {
  RunReport report;
  report.bytes = message.bytes();
  report.rounds = message.rounds();
  report.reruns = message.reruns();
  for (const v1::Reply::Report::Account& account : message.profile()) {
    report.profile.push_back({account.seconds(), account.bytes(), account.rounds()});
  }
  for (const v1::Reply::Report::Output& output : message.opened()) {
    report.opened.emplace(output.name(), read_array(stream, output.elements()));
  }
  for (const v1::Reply::Report::Output& output : message.shares()) {
    report.shares.emplace(output.name(), read_shares(stream, shape_of(output.elements()).size()));
  }
  return report;
}

v1::Notes encode_metadata(const Metadata& metadata) {
  v1::Notes message;
  for (const auto& [key, value] : metadata) {
    v1::Notes::Note& note = *message.add_notes();
    note.set_key(key);
    note.set_value(value);
  }
  return message;
}

Metadata decode_metadata(const v1::Notes& message) {
  Metadata metadata;
  for (const v1::Notes::Note& note : message.notes()) metadata[note.key()] = note.value();
  return metadata;
}

v1::Request::Checkpoint encode_checkpoint(const CheckpointRequest& request) {
  v1::Request::Checkpoint message;
  message.set_save(request.action == CheckpointRequest::Action::save);
  message.set_folder(request.folder);
  for (const auto& [name, state, type] : request.entries) {
    v1::Request::Checkpoint::Entry& entry = *message.add_entries();
    entry.set_name(name);
    entry.set_state(state);
    write_type(*entry.mutable_type(), type);
  }
  *message.mutable_metadata() = encode_metadata(request.metadata);
  return message;
}

void write_checkpoint(MessageStream& stream, const CheckpointRequest& request) {
  v1::Request outer;
  *outer.mutable_checkpoint() = encode_checkpoint(request);
  stream.write(outer);
}

CheckpointRequest read_checkpoint(const v1::Request::Checkpoint& message) {
  using Action = CheckpointRequest::Action;
  CheckpointRequest request{.action = message.save() ? Action::save : Action::load,
                            .folder = message.folder(),
                            .metadata = decode_metadata(message.metadata())};
  for (const v1::Request::Checkpoint::Entry& entry : message.entries()) {
    request.entries.push_back({entry.name(), entry.state(), read_type(entry.type())});
  }
  return request;
}

void write_loaded(MessageStream& stream, const std::optional<Metadata>& metadata) {
  v1::Reply reply;
  if (metadata) *reply.mutable_loaded() = encode_metadata(*metadata);
  stream.write(reply);
}

std::optional<Metadata> read_loaded(const v1::Reply& reply) {
  if (!reply.has_loaded()) return std::nullopt;
  return decode_metadata(reply.loaded());
}

Failure failure_of(const std::exception& error) {
  Failure failure;
  failure.set_kind(kind_of(&error));
  failure.set_message(error.what());
  return failure;
}

void write_failure(MessageStream& stream, const std::exception& error) {
  v1::Reply reply;
  *reply.mutable_failure() = failure_of(error);
  stream.write(reply);
}

void throw_root_cause(const std::vector<Failure>& failures) {
  for (const Failure& failure : failures) {
    if (failure.kind() != Failure::PEER) throw_failure(failure);
  }
  if (!failures.empty()) throw_failure(failures.front());
}

void throw_failure(const Failure& message) {
  switch (message.kind()) {
    case Failure::INPUT:
      throw InputError(message.message());
    case Failure::SHAPE:
      throw ShapeError(message.message());
    case Failure::RANGE:
      throw RangeError(message.message());
    case Failure::PEER:
      throw PeerError(message.message());
    case Failure::POLICY:
      throw PolicyError(message.message());
    case Failure::LIMIT:
      throw LimitError(message.message());
    default:
      throw Error(message.message());
  }
}

}  // namespace mpc
