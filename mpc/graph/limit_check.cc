#include "mpc/graph/limit_check.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "tercet/error.h"
#include "tercet/v1/graph.pb.h"

namespace mpc {
namespace {

namespace v1 = tercet::v1;
using google::protobuf::Descriptor;
using Field = google::protobuf::FieldDescriptor;

// The op with the most attributes, or the fullest type, comes to about 20 fields.
constexpr std::size_t fields_per_node = 24;
constexpr std::size_t operands_per_node = 8;

enum class Encoding : std::uint8_t { varint = 0, eight_bytes = 1, delimited = 2, four_bytes = 5 };

[[noreturn]] void refuse_malformed() { throw InputError("these bytes are not a Tercet program"); }

std::uint64_t take_varint(std::string_view& bytes) {
  constexpr std::size_t longest = 10;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(std::min(bytes.size(), longest)));
  std::uint64_t value = 0;
  if (!stream.ReadVarint64(&value)) refuse_malformed();
  bytes.remove_prefix(stream.CurrentPosition());
  return value;
}

std::string_view take(std::string_view& bytes, std::uint64_t size) {
  if (size > bytes.size()) refuse_malformed();
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

std::string_view take_value(std::string_view& bytes, Encoding encoding) {
  const std::string_view before = bytes;
  switch (encoding) {
    case Encoding::varint:
      take_varint(bytes);
      return before.substr(0, before.size() - bytes.size());
    case Encoding::eight_bytes:
      return take(bytes, 8);
    case Encoding::delimited:
      return take(bytes, take_varint(bytes));
    case Encoding::four_bytes:
      return take(bytes, 4);
  }
  refuse_malformed();
}

std::size_t scaled_limit(std::size_t limit, std::size_t factor) {
  return limit > GraphLimits::none / factor ? GraphLimits::none : limit * factor;
}

struct Budget {
  std::string_view what;
  std::size_t limit;
  std::string_view remedy = "split it into smaller programs";
  std::size_t spent = 0;

  void spend(std::size_t count) {
    spent += count;
    if (spent <= limit) return;
    throw LimitError(
        fmt::format("the program has more than {} {}, the limit: {}", limit, what, remedy));
  }
};

class ProgramLimitCheck {
 public:
  explicit ProgramLimitCheck(const GraphLimits& limits) : limits_(limits) {}

  // The schema has no cycle, and so bounds the depth.
  void message(std::string_view bytes, const Descriptor& type) {
    while (!bytes.empty()) {
      const std::uint64_t tag = take_varint(bytes);
      if (tag > std::numeric_limits<std::uint32_t>::max()) refuse_malformed();
      const auto encoding = static_cast<Encoding>(tag & 7);
      const std::string_view value = take_value(bytes, encoding);
      fields_.spend(1);
      const Field* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
      if (field == nullptr) continue;
      if (field->cpp_type() == Field::CPPTYPE_MESSAGE) {
        count(*field->message_type());
        message(value, *field->message_type());
      } else if (field->cpp_type() == Field::CPPTYPE_STRING) {
        name(value, *field);
      } else if (field->is_repeated()) {
        list(value, *field);
      }
    }
  }

 private:
  void count(const Descriptor& type) {
    if (&type == v1::GraphNode::descriptor()) nodes_.spend(1);
    if (&type == v1::GraphUpdate::descriptor() || &type == v1::GraphOutput::descriptor()) {
      results_.spend(1);
    }
  }

  // Ops and attributes have ASCII names. Protobuf would log a complaint about bad UTF-8 in one.
  void name(std::string_view text, const Field& field) const {
    Budget{"bytes in one name", limits_.name_bytes, "shorten it"}.spend(text.size());
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    const auto is_foreign = [&](unsigned char c) { return is_control(c) || c >= 0x80; };
    if (field.type() == Field::TYPE_STRING && std::ranges::any_of(text, is_foreign)) {
      refuse_malformed();
    }
    if (limits_.plain_names && std::ranges::any_of(text, is_control)) {
      throw InputError("a name in the program holds a control character: rename it");
    }
  }

  // A number of one byte takes eight once it is parsed.
  void list(std::string_view packed, const Field& field) {
    const auto ends_number = [](unsigned char c) { return c < 0x80; };
    const std::size_t length = field.type() == Field::TYPE_DOUBLE
                                   ? packed.size() / sizeof(double)
                                   : std::ranges::count_if(packed, ends_number);
    (field.containing_type() == v1::GraphNode::descriptor() ? operands_ : numbers_).spend(length);
  }

  GraphLimits limits_;
  Budget nodes_{"nodes", limits_.nodes};
  Budget results_{"outputs and updates", limits_.results, "join some of them into one tensor"};
  Budget operands_{"operands", scaled_limit(limits_.nodes, operands_per_node)};
  Budget fields_{"fields",
                 scaled_limit(std::max<std::size_t>(limits_.nodes, 1024), fields_per_node)};
  Budget numbers_{"numbers", limits_.bytes / 8, "make its large constants public inputs"};
};

}  // namespace

void check_program_limits(std::string_view bytes, const GraphLimits& limits) {
  Budget{"bytes", limits.bytes, "make its large constants public inputs"}.spend(bytes.size());
  ProgramLimitCheck(limits).message(bytes, *v1::ProgramGraph::descriptor());
}

}  // namespace mpc
