#include "fuzz/message_mutator.h"

#include <google/protobuf/reflection.h>

#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace mpc::testing {

using google::protobuf::Reflection;

MessageMutator::MessageMutator(const Message& prototype, const std::vector<std::string>& seeds,
                               Options options)
    : prototype_(prototype), seeds_(seeds), options_(std::move(options)) {
  const std::unique_ptr<Message> message(prototype_.New());
  for (const std::string& seed : seeds) {
    require(message->ParseFromString(seed), "a seed is a message");
    take_samples(*message);
  }
}

std::size_t MessageMutator::mutate(std::uint8_t* data, std::size_t size, std::size_t room,
                                   unsigned seed, const std::function<void(Message&)>& step) {
  if (seeds_.any_left()) return put(seeds_.next(), data, room);
  if (seed % 16 == 0) return LLVMFuzzerMutate(data, size, room);
  random_.seed(seed);
  const std::unique_ptr<Message> message(prototype_.New());
  if (!message->ParseFromArray(data, static_cast<int>(size)) || size == 0 || below(16) == 0)
    reseed(*message);
  step ? step(*message) : change_something(*message);
  return put(message->SerializeAsString(), data, room);
}

// Most of a schema's fields are empty in any one message, and changing those does the least.
void MessageMutator::change_something(Message& message) {
  if (below(3) == 0) return change_number(message);
  const std::vector<Place> all = places_in(message);
  std::vector<Place> places = all;
  if (below(4) != 0) {
    std::erase_if(places, [](const Place& place) {
      const Reflection& reflection = *place.message->GetReflection();
      return place.field->is_repeated() ? reflection.FieldSize(*place.message, place.field) == 0
                                        : !reflection.HasField(*place.message, place.field);
    });
  }
  if (!places.empty()) change(places[below(places.size())], all);
}

void MessageMutator::change_number(Message& message) {
  std::vector<Place> places = places_in(message);
  std::erase_if(places, [&](const Place& place) {
    const auto* choice = place.field->containing_oneof();
    if (choice != nullptr && !place.message->GetReflection()->HasField(*place.message, place.field))
      return true;
    const Field::CppType type = place.field->cpp_type();
    return type != Field::CPPTYPE_INT64 && type != Field::CPPTYPE_DOUBLE &&
           type != Field::CPPTYPE_FLOAT &&
           !options_.nested.contains(std::string(place.field->full_name()));
  });
  if (!places.empty()) change(places[below(places.size())], places);
}

void MessageMutator::reseed(Message& message) {
  require(message.ParseFromString(seeds_.pick(random_())), "a seed is a message");
}

std::int64_t MessageMutator::integer() {
  if (below(2) == 0) return below(8) - 2;
  const int least = options_.least_power;
  const int exponent = least + below(below(2) == 0 && least < 34 ? 34 - least : 64 - least);
  const std::uint64_t power = std::uint64_t{1} << exponent;
  return static_cast<std::int64_t>((below(4) == 0 ? -power : power) + below(3) - 1);
}

double MessageMutator::real() {
  using Limits = std::numeric_limits<double>;
  constexpr std::array ends{0.0, Limits::infinity(), Limits::max(), Limits::denorm_min(),
                            Limits::quiet_NaN()};
  const double sign = below(3) == 0 ? -1 : 1;
  if (below(4) == 0) return sign * ends.at(below(ends.size()));
  if (below(3) == 0) return static_cast<double>(integer());
  const double mantissa = 1 + below(10) / 10.0;
  return sign * std::ldexp(mantissa, below(8) == 0 ? below(2098) - 1074 : below(140) - 70);
}

// Every field that the message and those within it have, whether set or not.
std::vector<MessageMutator::Place> MessageMutator::places_in(Message& message) {
  std::vector<Place> places;
  for (std::vector left{&message}; !left.empty();) {
    Message* next = left.back();
    left.pop_back();
    const Reflection& reflection = *next->GetReflection();
    for (int i = 0; i < next->GetDescriptor()->field_count(); ++i) {
      const Field* field = next->GetDescriptor()->field(i);
      places.push_back({next, field});
      if (field->cpp_type() != Field::CPPTYPE_MESSAGE) continue;
      if (field->is_repeated()) {
        for (int j = 0; j < reflection.FieldSize(*next, field); ++j)
          left.push_back(reflection.MutableRepeatedMessage(next, field, j));
      } else if (reflection.HasField(*next, field)) {
        left.push_back(reflection.MutableMessage(next, field));
      }
    }
  }
  return places;
}

std::vector<std::string> MessageMutator::texts_at(const Place& place) {
  const auto [message, field] = place;
  const Reflection& reflection = *message->GetReflection();
  const bool part = field->cpp_type() == Field::CPPTYPE_MESSAGE;
  std::vector<std::string> texts;
  if (!part && field->cpp_type() != Field::CPPTYPE_STRING) return texts;
  if (field->is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(*message, field); ++i) {
      texts.push_back(part ? reflection.GetRepeatedMessage(*message, field, i).SerializeAsString()
                           : reflection.GetRepeatedString(*message, field, i));
    }
  } else if (reflection.HasField(*message, field)) {
    texts.push_back(part ? reflection.GetMessage(*message, field).SerializeAsString()
                         : reflection.GetString(*message, field));
  }
  return texts;
}

std::unique_ptr<google::protobuf::Message> MessageMutator::unpacked(
    const Field* field, const std::string& bytes) const {
  const auto found = options_.nested.find(std::string(field->full_name()));
  if (found == options_.nested.end()) return nullptr;
  std::unique_ptr<Message> inner(found->second->New());
  return inner->ParseFromString(bytes) ? std::move(inner) : nullptr;
}

void MessageMutator::take_samples(Message& message) {
  for (const Place& place : places_in(message)) {
    std::vector<std::string>& known = samples_[std::string(place.field->full_name())];
    for (const std::string& text : texts_at(place)) {
      if (std::ranges::find(known, text) != known.end()) continue;
      known.push_back(text);
      if (const std::unique_ptr<Message> inner = unpacked(place.field, text)) take_samples(*inner);
    }
  }
}

template <class T, class Setter>
void MessageMutator::set(const Place& place, Setter setter, const T& value) {
  const auto [message, field] = place;
  const Reflection& reflection = *message->GetReflection();
  if (!field->is_repeated()) return std::invoke(setter, reflection, message, field, value);
  const auto list = reflection.GetMutableRepeatedFieldRef<T>(message, field);
  if (list.empty() || below(8) == 0) return list.Add(value);
  if (below(8) == 0) return list.RemoveLast();
  list.Set(below(list.size()), value);
}

void MessageMutator::change(const Place& place, const std::vector<Place>& all) {
  switch (place.field->cpp_type()) {
    case Field::CPPTYPE_INT64:
      return set(place, &Reflection::SetInt64, integer());
    case Field::CPPTYPE_UINT64:
      return set(place, &Reflection::SetUInt64, static_cast<std::uint64_t>(integer()));
    case Field::CPPTYPE_INT32:
      return set(place, &Reflection::SetInt32,
                 static_cast<std::int32_t>(below(4) == 0 ? below(20) : integer()));
    case Field::CPPTYPE_UINT32:
      return set(place, &Reflection::SetUInt32,
                 static_cast<std::uint32_t>(below(8) == 0 ? integer() : below(8)));
    case Field::CPPTYPE_DOUBLE:
      return set(place, &Reflection::SetDouble, real());
    case Field::CPPTYPE_FLOAT:
      return set(place, &Reflection::SetFloat, static_cast<float>(real()));
    case Field::CPPTYPE_BOOL:
      return set(place, &Reflection::SetBool, below(2) == 0);
    case Field::CPPTYPE_ENUM:
      return set(place, &Reflection::SetEnumValue,
                 below(place.field->enum_type()->value_count() + 1));
    case Field::CPPTYPE_STRING:
      return set(
          place,
          [](const Reflection& reflection, Message* message, const Field* field,
             const std::string& text) { reflection.SetString(message, field, text); },
          other_text(place, all));
    case Field::CPPTYPE_MESSAGE:
      return change_part(place);
  }
}

std::string MessageMutator::other_text(const Place& place, const std::vector<Place>& all) {
  const auto any_of = [&](const std::vector<std::string>& texts) {
    return texts.empty() ? "" : texts[below(texts.size())];
  };
  const std::string name(place.field->full_name());
  std::string text = any_of(texts_at(place));
  if (below(8) != 0) {
    if (const std::unique_ptr<Message> inner = unpacked(place.field, text)) {
      change_something(*inner);
      return inner->SerializeAsString();
    }
  }
  if (below(2) == 0) return any_of(samples(name));
  // One part of a message often names another.
  if (below(2) == 0) {
    std::vector<std::string> others;
    for (const Place& other : all) {
      if (other.field->type() == place.field->type())
        std::ranges::copy(texts_at(other), std::back_inserter(others));
    }
    return any_of(others);
  }
  const std::size_t size = text.size();
  text.resize(size + 16);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  return text;
}

// Drops or moves a part, or puts in one of a seed's.
void MessageMutator::change_part(const Place& place) {
  const auto [message, field] = place;
  const Reflection& reflection = *message->GetReflection();
  const int count = field->is_repeated() ? reflection.FieldSize(*message, field) : 0;
  if (count > 0 && below(2) == 0) {
    reflection.SwapElements(message, field, below(count), count - 1);
    if (below(4) != 0) reflection.RemoveLast(message, field);
    return;
  }
  if (below(8) == 0) return reflection.ClearField(message, field);
  Message* part = field->is_repeated() ? reflection.AddMessage(message, field)
                                       : reflection.MutableMessage(message, field);
  const std::vector<std::string>& known = samples(std::string(field->full_name()));
  if (!known.empty())
    require(part->ParseFromString(known[below(known.size())]), "a seed's part is a message");
}

}  // namespace mpc::testing
