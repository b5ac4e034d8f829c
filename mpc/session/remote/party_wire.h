#pragma once

#include <exception>

#include "mpc/engine/parties.h"
#include "mpc/session/remote/message_stream.h"
#include "tercet/v1/party.pb.h"

// The values that cross the party service, in both directions. A writer sends a whole request or
// reply. A reader is given the message, and takes its payloads from the stream.
namespace mpc {

/// How many graphs a party keeps for one client.
inline constexpr std::size_t graph_slots = 32;

tercet::v1::CsvFormat encode_format(const CsvFormat& format);
CsvFormat decode_format(const tercet::v1::CsvFormat& message);
/// Throws InputError if a client chooses a format for a dataset on daemons.
void require_no_format(const std::string& dataset, const CsvFormat& format);

/// Without the values of an array or of shares.
tercet::v1::Request::Feed encode_feed(Party owner, const Feed& feed);
ColumnSource decode_columns(const tercet::v1::Request::Feed::Columns& message);
void write_feed(MessageStream& stream, Party owner, const Feed& feed);
Feed read_feed(MessageStream& stream, const tercet::v1::Request::Feed& message);

void write_table(MessageStream& stream, const TableInfo& table);
TableInfo read_table(const tercet::v1::Reply::Table& message);

void write_report(MessageStream& stream, const RunReport& report);
RunReport read_report(MessageStream& stream, const tercet::v1::Reply::Report& message);

tercet::v1::Notes encode_metadata(const Metadata& metadata);
Metadata decode_metadata(const tercet::v1::Notes& message);

tercet::v1::Request::Checkpoint encode_checkpoint(const CheckpointRequest& request);
void write_checkpoint(MessageStream& stream, const CheckpointRequest& request);
CheckpointRequest read_checkpoint(const tercet::v1::Request::Checkpoint& message);

void write_loaded(MessageStream& stream, const std::optional<Metadata>& metadata);
std::optional<Metadata> read_loaded(const tercet::v1::Reply& reply);

/// An mpc::Error keeps its class and message; anything else becomes a plain Error.
tercet::v1::Reply::Failure failure_of(const std::exception& error);
void write_failure(MessageStream& stream, const std::exception& error);
[[noreturn]] void throw_failure(const tercet::v1::Reply::Failure& message);

/// Throws the first of the failures that is not a PeerError, or else the first: a party that fails
/// makes the other two fail with PeerError.
void throw_root_cause(const std::vector<tercet::v1::Reply::Failure>& failures);

}  // namespace mpc
