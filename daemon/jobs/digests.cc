#include "daemon/jobs/digests.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "daemon/datasets/ownership.h"
#include "mpc/core/digest.h"
#include "mpc/core/hex.h"
#include "tercet/error.h"

namespace mpc::daemon {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Element `i` of a repeated field, or the value of any other. No schema of ours contains itself.
// NOLINTBEGIN(misc-no-recursion)
void hash_message(Hasher& hasher, const Message& message);

void hash_value(Hasher& hasher, const Message& m, const FieldDescriptor* f, int i) {
  const google::protobuf::Reflection& r = *m.GetReflection();
  const bool many = f->is_repeated();
  switch (f->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      hash_message(hasher, many ? r.GetRepeatedMessage(m, f, i) : r.GetMessage(m, f));
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      hasher.text(many ? r.GetRepeatedString(m, f, i) : r.GetString(m, f));
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      hasher.real(many ? r.GetRepeatedDouble(m, f, i) : r.GetDouble(m, f));
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      hasher.integer(many ? r.GetRepeatedInt64(m, f, i) : r.GetInt64(m, f));
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      hasher.integer(many ? r.GetRepeatedInt32(m, f, i) : r.GetInt32(m, f));
      break;
    case FieldDescriptor::CPPTYPE_UINT32:
      hasher.integer(many ? r.GetRepeatedUInt32(m, f, i) : r.GetUInt32(m, f));
      break;
    case FieldDescriptor::CPPTYPE_ENUM:
      hasher.integer(many ? r.GetRepeatedEnumValue(m, f, i) : r.GetEnumValue(m, f));
      break;
    case FieldDescriptor::CPPTYPE_BOOL:
      hasher.integer((many ? r.GetRepeatedBool(m, f, i) : r.GetBool(m, f)) ? 1 : 0);
      break;
    default:
      throw Error(fmt::format("field {} has a type that cannot be digested", f->full_name()));
  }
}

void hash_message(Hasher& hasher, const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (!reflection.GetUnknownFields(message).empty()) {
    throw InputError(
        "the request has a part that this daemon does not know; use its release of Tercet");
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  hasher.integer(std::ssize(fields));
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? reflection.FieldSize(message, field) : 1;
    hasher.integer(field->number()).integer(count);
    for (int i = 0; i < count; ++i) hash_value(hasher, message, field, i);
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string digest_of(std::string_view purpose, const Message& message) {
  Hasher hasher(purpose);
  hash_message(hasher, message);
  return to_hex(hasher.finish());
}

std::string job_digest(const std::string& client, v1::Work work) {
  for (v1::Source& source : *work.mutable_sources()) source = as_digested_for(client, source);
  return digest_of("tercet.v1 job of " + client, work);
}

std::string rule_digest(const std::string& client, const v1::Work& rule) {
  return digest_of("tercet.v1 rule for " + client, rule);
}

std::string derived_id(char kind, const std::string& from) {
  return kind + digest_of(from, tercet::v1::Nothing()).substr(0, 15);
}

std::string checksum_of(const std::string& path) {
  std::error_code ignored;
  std::ifstream file;
  if (std::filesystem::is_regular_file(path, ignored)) file.open(path, std::ios::binary);
  Digest chain{};
  std::string block(std::size_t{1} << 20, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    chain = Hasher("tercet.v1 file")
                .bytes(chain)
                .text(std::string_view(block).substr(0, file.gcount()))
                .finish();
  }
  if (!file.eof())
    throw InputError(path + " is not a file that this user can read; check the path");
  return to_hex(chain);
}

}  // namespace mpc::daemon
