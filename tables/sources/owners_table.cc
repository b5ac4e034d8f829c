#include "tables/sources/owners_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpc/io/columns/exact_sums.h"
#include "mpc/io/columns/text_columns.h"
#include "mpc/session/session_impl.h"
#include "tables/sources/frame_forms.h"
#include "tables/sources/schema.h"

namespace mpc::tables {

InputOptions sums_declaration() {
  constexpr auto base = static_cast<double>(std::int64_t{1} << limb_bits);
  return {.bounds = {-base, base}, .kind = Kind::integer};
}

InputOptions categories_declaration() { return {.bounds = {0, 0x1p56}, .kind = Kind::integer}; }

OwnersTable::OwnersTable(Session& session, Party owner, TableSource source, TableInfo info,
                         std::int64_t max_categories)
    : session_(&session.impl()),
      session_token_(session_->states().supplied_inputs().session()),
      name_(session_->new_table_name()),
      owner_(owner),
      source_(std::move(source)),
      info_(std::move(info)),
      max_categories_(max_categories),
      owner_has_cells_(session_->parties().daemons() == nullptr && !info_.uploaded) {}

Shape OwnersTable::category_slots() const {
  return {std::min(rows(), max_categories_) + 1, 3 + text_words};
}

void OwnersTable::feed(const Tensor& input, ColumnSource cells) const {
  Parties& parties = session_->parties();
  const auto read = [&] {
    Feed feed{input.name(), input.type(), Array()};
    if (const auto* file = std::get_if<File>(&source_)) {
      cells.path = file->path;
      cells.format = file->format;
      cells.allows_missing = true;
      cells.fingerprint = info_.fingerprint;
      feed.source = cells;
    } else {
      feed.source = form_of_frame(std::get<DataFrame>(source_), cells, input.type());
    }
    parties.feed(owner_, feed);
    return std::vector<std::int64_t>{1};
  };
  parties.self() ? at_owner(parties, "for " + input.name(), owner_, read) : read();
}

Tensor OwnersTable::share(std::string_view what, const Shape& shape, InputOptions options,
                          const ColumnSource& cells) const {
  options.owner = owner_;
  const Tensor fed = input(fmt::format("{}/{}", session_->new_table_name(), what), shape, options);
  feed(fed, cells);
  session_->states().supplied_inputs().release_when_unused(fed);
  return fed;
}

}  // namespace mpc::tables
