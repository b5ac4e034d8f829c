#include "tables/sources/schema.h"

#include <fmt/format.h>

#include "tables/results/type_names.h"
#include "tercet/error.h"

namespace mpc::tables {
namespace {

using Words = std::vector<std::int64_t>;

Words words_of(const Schema& schema) {
  Words words{schema.rows, schema.labelled ? 1 : 0, schema.is_file ? 1 : 0,
              std::ssize(schema.names)};
  for (std::size_t i = 0; i < schema.names.size(); ++i) {
    words.insert(words.end(),
                 {static_cast<std::int64_t>(schema.types[i]), std::ssize(schema.names[i])});
    words.insert(words.end(), schema.names[i].begin(), schema.names[i].end());
  }
  words.insert(words.end(), schema.chosen.begin(), schema.chosen.end());
  return words;
}

Schema schema_in(const Words& words) {
  std::size_t next = 0;
  Schema schema{.rows = words.at(next++),
                .labelled = words.at(next++) != 0,
                .is_file = words.at(next++) != 0};
  for (std::int64_t left = words.at(next++); left > 0; --left) {
    schema.types.push_back(static_cast<ColumnType>(words.at(next++) % std::ssize(type_names)));
    std::string& name = schema.names.emplace_back();
    for (std::int64_t bytes = words.at(next++); bytes > 0; --bytes)
      name += static_cast<char>(words.at(next++));
  }
  while (next < words.size()) schema.chosen.push_back(words[next++]);
  return schema;
}

}  // namespace

Words at_owner(Parties& parties, const std::string& call, Party owner,
               const std::function<Words()>& work) {
  Words told;
  try {
    if (parties.self().value_or(owner) == owner) told = work();
  } catch (const Error&) {
    parties.publish(call, owner, {});
    throw;
  }
  told = parties.publish(call, owner, told);
  if (!told.empty()) return told;
  throw InputError(
      fmt::format("the data of party {} was refused; its own error says why", owner.number()));
}

Schema published_schema(Parties& parties, Party owner, const std::function<Schema()>& describe) {
  return schema_in(
      at_owner(parties, "Session::table", owner, [&] { return words_of(describe()); }));
}

}  // namespace mpc::tables
