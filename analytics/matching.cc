#include "analytics/matching.h"

#include <fmt/format.h>

#include <algorithm>

#include "analytics/phrases.h"
#include "mpc/runtime/session_tables.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc::analytics {

Tensor feed_part(Session& session, const Part& part, const std::string& name, const Shape& shape,
                 InputOptions options, const ColumnSource& source) {
  options.owner = part.owner;
  const Tensor fed = input(fmt::format("file {}/{}", part.position, name), shape, options);
  ColumnSource located = source;
  located.path = part.path;
  located.format = part.format;
  located.allows_missing = true;
  feed_columns(session, fed, located);
  return fed;
}

Keys feed_keys(Session& session, const Part& part, const std::string& column, ColumnForm form) {
  const Tensor words = feed_part(session, part, "keys of " + column, {part.table.rows, 3},
                                 {.bounds = text_key_bounds(), .kind = Kind::integer},
                                 {.columns = {column}, .form = form});
  return {slice(words, {.axis = 1, .stop = 2}), slice(words, {.axis = 1, .start = 2}) > 0};
}

bool pairs_by_position(const Layout& layout) {
  return !layout.stacked && !layout.joined && layout.parts.size() > 1 &&
         std::ranges::none_of(layout.parts, [](const Part& part) { return part.table.uploaded; });
}

void require_rows_line_up(Ledger& ledger, const Layout& layout) {
  if (!pairs_by_position(layout)) return;
  std::vector<Tensor> hashes;
  hashes.reserve(layout.parts.size());
  for (const Part& part : layout.parts) {
    hashes.push_back(feed_part(ledger.session(), part, "empty rows", {1},
                               {.bounds = text_key_bounds(), .kind = Kind::integer},
                               {.form = ColumnForm::empty_rows}));
  }
  const Tensor least = min(concat(hashes));
  const Tensor shifted = (least > 0) & (least < max(concat(hashes)));
  const Program check = Program("line up").reveal(line_up_output, shifted, to_everyone());
  if (ledger.run(check).at(line_up_output).item() == 0) return;
  throw InputError(
      "the files lie side by side, and have lines of only separators in different places; those "
      "may "
      "be spacing or records, so delete them, write NA in them, or join the files with --key");
}

Matching::Matching(Ledger& ledger, const Layout& layout, std::optional<std::size_t> base)
    : layout_(&layout), base_(base.value_or(0)), repeats_(layout.joined && base) {
  ledger.note_public(cells_fact);
  if (!layout.joined) return;
  if (!base) choose_base(ledger);
  for (const Part& part : layout.parts) {
    keys_.push_back(
        feed_keys(ledger.session(), part, layout.key.value(),
                  keys_.size() == base_ ? ColumnForm::keys : ColumnForm::distinct_keys));
  }
}

// Without repeats any file will do, and the shortest makes the least work.
void Matching::choose_base(Ledger& ledger) {
  const std::vector<Part>& parts = layout_->parts;
  std::vector<Tensor> flags;
  flags.reserve(parts.size());
  for (const Part& part : parts) {
    flags.push_back(feed_part(ledger.session(), part, "repeats", {1},
                              {.bounds = {0, 1}, .kind = Kind::integer},
                              {.columns = {layout_->key.value()}, .form = ColumnForm::repeats}));
  }
  const std::vector<double> repeated =
      ledger.run(Program("join/repeats").reveal(repeats_output, concat(flags), to_everyone()))
          .at(repeats_output)
          .values();
  const auto first = std::ranges::find(repeated, 1.0);
  const auto shortest =
      std::ranges::min_element(parts, {}, [](const Part& part) { return part.table.rows; });
  repeats_ = first != repeated.end();
  base_ = static_cast<std::size_t>(repeats_ ? first - repeated.begin() : shortest - parts.begin());
}

std::int64_t Matching::rows() const {
  return layout_->joined ? layout_->parts[base_].table.rows : layout_->rows;
}

bool Matching::repeats(const std::string& column) const {
  return repeats_ && !has_column(layout_->parts[base_], column);
}

Tensor Matching::firsts(Session& session, const std::optional<std::string>& within) const {
  const Part& base = layout_->parts[base_];
  ColumnSource source{.columns = {layout_->key.value()}, .form = ColumnForm::firsts};
  if (within && has_column(base, *within)) source.columns.push_back(*within);
  return feed_part(session, base, within ? "firsts in groups" : "firsts", {base.table.rows, 1},
                   {.bounds = {0, 1}, .kind = Kind::integer}, source);
}

Tensor Matching::combine(const Block& block) const {
  std::vector<Tensor> blocks;
  for (std::size_t k = 0; k < layout_->parts.size(); ++k) {
    const std::optional<Tensor> rows = block(layout_->parts[k]);
    if (!rows) continue;
    blocks.push_back(layout_->joined && k != base_
                         ? join_rows(keys_[base_].hashes, keys_[k].hashes, *rows).rows
                         : *rows);
  }
  return concat(blocks, {.axis = layout_->stacked ? 0 : 1});
}

// A missing key can equal only another missing one, so the base's own bit rules those out.
std::optional<Tensor> Matching::matched() const {
  if (!layout_->joined) return std::nullopt;
  Tensor all = keys_[base_].present;
  for (std::size_t k = 0; k < keys_.size(); ++k) {
    if (k == base_) continue;
    const MaskedRows found = join_rows(keys_[base_].hashes, keys_[k].hashes, keys_[k].hashes);
    all = all & reshape(found.present, {-1, 1});
  }
  return all;
}

}  // namespace mpc::analytics
