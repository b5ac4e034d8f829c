#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "fuzz/fuzzing.h"

namespace mpc::testing {

/// Mutates inputs that are protobuf messages. Most changes to a message's bytes leave no message,
/// so this changes its fields, often to what a seed has in the same field.
class MessageMutator {
 public:
  using Message = google::protobuf::Message;

  struct Options {
    /// Fields of bytes that hold another message, by their full names.
    std::map<std::string, const Message*> nested{};
    /// An integer is below 8, or near this power of two or a later one. A target that has no
    /// limits to lower skips the sizes that are allowed, and so only slow.
    int least_power = 0;
  };

  /// Each seed is the bytes of a message of the type of `prototype`.
  MessageMutator(const Message& prototype, const std::vector<std::string>& seeds, Options options);

  /// The body of LLVMFuzzerCustomMutator. It hands out the seeds first, and after them has `step`
  /// change the message, or else `change_something`.
  std::size_t mutate(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed,
                     const std::function<void(Message&)>& step = {});

  void change_something(Message& message);
  /// An extent, a bound, a constant or a setting.
  void change_number(Message& message);
  /// Makes `message` one of the seeds.
  void reseed(Message& message);

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  std::int64_t integer();
  double real();

 private:
  using Field = google::protobuf::FieldDescriptor;

  struct Place {
    Message* message;
    const Field* field;
  };

  static std::vector<Place> places_in(Message& message);
  static std::vector<std::string> texts_at(const Place& place);
  /// The message in `bytes`, or null unless the field is a nested one and they hold one.
  std::unique_ptr<Message> unpacked(const Field* field, const std::string& bytes) const;
  void take_samples(Message& message);
  /// What the seeds have in a field of bytes.
  const std::vector<std::string>& samples(const std::string& field) { return samples_[field]; }

  void change(const Place& place, const std::vector<Place>& all);
  template <class T, class Setter>
  void set(const Place& place, Setter setter, const T& value);
  std::string other_text(const Place& place, const std::vector<Place>& all);
  void change_part(const Place& place);

  const Message& prototype_;
  Seeds seeds_;
  Options options_;
  /// The texts and the serialised parts of all the seeds, by the full name of their field.
  std::map<std::string, std::vector<std::string>> samples_;
  std::mt19937_64 random_;
};

}  // namespace mpc::testing
