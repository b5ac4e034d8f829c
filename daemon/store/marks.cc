#include "daemon/store/marks.h"

#include <utility>

namespace mpc::daemon {
namespace {

v1::Mark mark_in(const Database::Row& row) {
  v1::Mark mark = Marks::joint(static_cast<v1::Mark::Kind>(std::stoi(row[1])), row[3], row[4]);
  mark.set_party(std::stoi(row[2]));
  mark.set_value(std::stoll(row[5]));
  return mark;
}

}  // namespace

v1::Mark Marks::joint(v1::Mark::Kind kind, const std::string& name, const std::string& part) {
  v1::Mark mark;
  mark.set_kind(kind);
  mark.set_party(all_parties.size());
  mark.set_name(name);
  mark.set_part(part);
  return mark;
}

v1::Mark Marks::own(v1::Mark::Kind kind, const std::string& name, const std::string& part) const {
  v1::Mark mark = joint(kind, name, part);
  mark.set_party(self_.number());
  return mark;
}

bool Marks::is_own(const v1::Mark& mark) const {
  return std::cmp_equal(mark.party(), self_.number());
}

std::int64_t Marks::value(const v1::Mark& mark) const {
  return database_.number(
      "SELECT value FROM marks WHERE kind = ? AND party = ? AND name = ? AND part = ?",
      {std::int64_t{mark.kind()}, std::int64_t{mark.party()}, Database::Blob{mark.name()},
       Database::Blob{mark.part()}});
}

void Marks::raise(const v1::Mark& mark, std::int64_t to) {
  database_.transaction([&] {
    if (to <= value(mark)) return;
    database_.run("REPLACE INTO marks VALUES (NULL, ?, ?, ?, ?, ?)",
                  {std::int64_t{mark.kind()}, std::int64_t{mark.party()},
                   Database::Blob{mark.name()}, Database::Blob{mark.part()}, to});
  });
}

void Marks::record(const v1::Grant& grant) {
  raise(own(v1::Mark::APPROVALS_ENDED, grant.id()), grant.edition() + (grant.revoked() ? 1 : 0));
  raise(own(v1::Mark::RUNS_SPENT, grant.id()), grant.spent());
}

std::vector<v1::Mark> Marks::of_kind(v1::Mark::Kind kind) const {
  std::vector<v1::Mark> marks;
  for (const Database::Row& row :
       database_.run("SELECT * FROM marks WHERE kind = ?", {std::int64_t{kind}}))
    marks.push_back(mark_in(row));
  return marks;
}

std::int64_t Marks::last() const { return database_.number("SELECT max(number) FROM marks"); }

std::vector<v1::Mark> Marks::after(std::int64_t& cursor, std::int64_t count) const {
  std::vector<v1::Mark> marks;
  for (const Database::Row& row : database_.run(
           "SELECT * FROM marks WHERE number > ? ORDER BY number LIMIT ?", {cursor, count})) {
    cursor = std::stoll(row[0]);
    marks.push_back(mark_in(row));
  }
  return marks;
}

}  // namespace mpc::daemon
