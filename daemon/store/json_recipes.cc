#include "daemon/store/json_recipes.h"

#include <google/protobuf/descriptor.h>

#include <nlohmann/json.hpp>

#include "tercet/error.h"

namespace mpc::daemon {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using nlohmann::json;

// No schema of ours contains itself, so the depth is bounded whatever the text.
// NOLINTBEGIN(misc-no-recursion)
void fill(Message& message, const json& object);

// Appends to a repeated field, or sets any other.
void put_value(Message& m, const FieldDescriptor* f, const json& value) {
  using google::protobuf::Reflection;
  const Reflection& r = *m.GetReflection();
  const bool many = f->is_repeated();
  switch (f->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      fill(many ? *r.AddMessage(&m, f) : *r.MutableMessage(&m, f), value);
      break;
    case FieldDescriptor::CPPTYPE_STRING:
      many ? r.AddString(&m, f, value.get<std::string>())
           : r.SetString(&m, f, value.get<std::string>());
      break;
    case FieldDescriptor::CPPTYPE_DOUBLE:
      (r.*(many ? &Reflection::AddDouble : &Reflection::SetDouble))(&m, f, value.get<double>());
      break;
    case FieldDescriptor::CPPTYPE_INT64:
      (r.*(many ? &Reflection::AddInt64 : &Reflection::SetInt64))(&m, f, value.get<std::int64_t>());
      break;
    case FieldDescriptor::CPPTYPE_INT32:
      (r.*(many ? &Reflection::AddInt32 : &Reflection::SetInt32))(&m, f, value.get<int>());
      break;
    default:
      r.SetBool(&m, f, value.get<bool>());
  }
}

// Each field is read from the key of its name. A bare list is a message of one field, `Texts`.
void fill(Message& message, const json& object) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor* field = type.field(i);
    const std::string key(field->name());
    if (!object.is_array() && !object.contains(key)) continue;
    const json& value = object.is_array() ? object : object.at(key);
    if (!field->is_repeated()) {
      put_value(message, field, value);
      continue;
    }
    for (const json& element : value) put_value(message, field, element);
  }
}
// NOLINTEND(misc-no-recursion)

// The JSON is flat: the fields of the kind that "recipe" names stand beside the common ones.
template <class Stored>
Stored from_json(const std::string& text) try {
  json flat = json::parse(text);
  json dictionaries = json::array();
  for (const auto& entry : flat["dictionaries"].items())
    dictionaries.push_back({{"column", entry.key()}, {"categories", entry.value()}});
  flat["dictionaries"] = dictionaries;
  if (flat.contains("schema")) flat["schema"]["format"] = 1;
  flat[flat.at("recipe").get<std::string>()] = json(flat);
  Stored message;
  fill(message, flat);
  return message;
} catch (const json::exception&) {
  throw Error("a record of the store is damaged; restore it");
}

}  // namespace

tercet::v1::Recipe recipe_from_json(const std::string& text) {
  return from_json<tercet::v1::Recipe>(text);
}

bool convert_report(tercet::v1::Result& result) {
  if (result.json_report().empty()) return false;
  *result.mutable_report() = from_json<tercet::v1::RecipeResult>(result.json_report());
  result.clear_json_report();
  return true;
}

}  // namespace mpc::daemon
