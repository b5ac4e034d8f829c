#include "analytics/library_call.h"

#include "analytics/disclosures.h"
#include "tables/plan/keys.h"
#include "tercet/compare.h"
#include "tercet/error.h"

namespace mpc::analytics {

void note_table(DisclosureLog& disclosure_log) {
  disclosure_log.note_public(table_layout_fact);
  disclosure_log.note_public(cells_fact);
}

// A row without a key is another person.
Table with_key(const Table& table, const std::optional<std::string>& key) {
  if (!key) return table;
  const mpc::Column column = table[*key];
  const auto [words, present] = keys_of(column, tables::spelling_for({column}));
  const Tensor people = column_of(words, 0);
  tables::Relation relation = *table.rows()->relation;
  relation.people.push_back(
      present ? where(*present, people, -tables::numbered_from(1, table.places())) : people);
  relation.key_columns.push_back(column.cells());
  relation.key.reset();
  return {tables::rows_in(relation, *table.rows()), table.all()};
}

Table own_rows_only(const Table& table) {
  tables::Rows rows = *table.rows();
  rows.filtered = rows.kept.has_value();
  return {std::make_shared<tables::Rows>(rows), table.all()};
}

void require_recipient(const Session& session, const std::vector<Party>& to) {
  if (session.party() && to.empty())
    throw InputError("under join, say who learns the result, such as {.to = {0}}");
}

}  // namespace mpc::analytics
