#include "analytics/joint/matching.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analytics/disclosures.h"
#include "mpc/session/session_tables.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/nn.h"
#include "tercet/relational.h"

namespace mpc::analytics {

Tensor feed_part(Session& session, const Part& part, const std::string& name, const Shape& shape,
                 InputOptions options, const ColumnSource& source) {
  options.owner = part.owner;
  const Tensor fed = input(fmt::format("file {}/{}", part.position, name), shape, options);
  ColumnSource located = source;
  located.path = part.path;
  located.format = part.format;
  located.fingerprint = part.table.fingerprint;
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

bool lies_side_by_side(const Layout& layout) {
  return !layout.stacked && !layout.joined && layout.parts.size() > 1;
}

bool may_have_spacing(const Layout& layout) {
  return lies_side_by_side(layout) &&
         std::ranges::none_of(layout.parts, [](const Part& part) { return part.table.uploaded; });
}

bool may_have_keys(const Layout& layout) {
  return layout.parts.size() > 1 &&
         std::ranges::none_of(layout.parts, std::ranges::empty, &Part::possible_keys);
}

void require_no_forgotten_key(DisclosureLog& disclosure_log, const Layout& layout) {
  if (!may_have_keys(layout)) return;
  std::vector<Tensor> flags;
  flags.reserve(layout.parts.size());
  for (const Part& part : layout.parts) {
    if (part.table.first_format) continue;  // It does not say, so it may have one.
    const Tensor columns =
        feed_part(disclosure_log.session(), part, "could be a key",
                  {std::ssize(part.possible_keys)}, {.bounds = {0, 1}, .kind = Kind::integer},
                  {.columns = part.possible_keys, .form = ColumnForm::key_like});
    flags.push_back(max(columns, {.keepdims = true}));
  }
  if (!flags.empty()) {
    const Program check =
        Program("keys").reveal(key_like_output, min(concat(flags)), to_everyone());
    if (disclosure_log.run(check).at(key_like_output).item() == 0) return;
  }
  throw InputError(
      "each file has a column that could be a key, with another name or whole number in every row, "
      "so their rows may be in different orders; join them with --key, once for each file if its "
      "names differ, or add --by-position if row n of every file is the same record");
}

void require_rows_line_up(DisclosureLog& disclosure_log, const Layout& layout) {
  require_no_forgotten_key(disclosure_log, layout);
  if (!may_have_spacing(layout)) return;
  std::vector<Tensor> hashes;
  hashes.reserve(layout.parts.size());
  for (const Part& part : layout.parts) {
    hashes.push_back(feed_part(disclosure_log.session(), part, "empty rows", {1},
                               {.bounds = text_key_bounds(), .kind = Kind::integer},
                               {.form = ColumnForm::empty_rows}));
  }
  const Tensor least = min(concat(hashes));
  const Tensor shifted = (least > 0) & (least < max(concat(hashes)));
  const Program check = Program("line up").reveal(line_up_output, shifted, to_everyone());
  if (disclosure_log.run(check).at(line_up_output).item() == 0) return;
  throw InputError(
      "the files lie side by side, and have lines of only separators in different places; those "
      "may be spacing or records, so delete them, write NA in them, or join the files with --key");
}

Matching::Matching(DisclosureLog& disclosure_log, const Layout& layout,
                   std::optional<std::size_t> base)
    : layout_(&layout), base_(base.value_or(0)), repeats_(layout.joined && base) {
  disclosure_log.note_public(cells_fact);
  if (!layout.joined) return;
  if (!base) choose_base(disclosure_log);
  for (const Part& part : layout.parts) {
    keys_.push_back(
        feed_keys(disclosure_log.session(), part, part.key.value(),
                  keys_.size() == base_ ? ColumnForm::keys : ColumnForm::distinct_keys));
  }
}

// Without repeats any file will do, and the shortest makes the least work.
void Matching::choose_base(DisclosureLog& disclosure_log) {
  const std::vector<Part>& parts = layout_->parts;
  std::vector<Tensor> flags;
  flags.reserve(parts.size());
  for (const Part& part : parts) {
    flags.push_back(feed_part(disclosure_log.session(), part, "repeats", {1},
                              {.bounds = {0, 1}, .kind = Kind::integer},
                              {.columns = {part.key.value()}, .form = ColumnForm::repeats}));
  }
  const std::vector<double> repeated =
      disclosure_log
          .run(Program("join/repeats").reveal(repeats_output, concat(flags), to_everyone()))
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

// A row that the join copies has its number, or misses it, in all the rows of its key.
Tensor Matching::firsts(Session& session, const std::vector<std::string>& columns,
                        const std::optional<std::string>& within) const {
  const Part& base = layout_->parts[base_];
  ColumnSource source{.columns = {base.key.value()}, .form = ColumnForm::firsts};
  if (within && has_column(base, *within)) source.total_by = within;
  std::vector<std::int64_t> positions{0};
  for (const std::string& column : columns) {
    positions.push_back(has_column(base, column) ? std::ssize(source.columns) : 0);
    if (positions.back() > 0) source.columns.push_back(column);
  }
  const Tensor fed = feed_part(session, base, within ? "firsts in groups" : "firsts",
                               {base.table.rows, std::ssize(source.columns)},
                               {.bounds = {0, 1}, .kind = Kind::integer}, source);
  return transpose(take(transpose(fed), constant(positions)));
}

// One word of the hash will do: the rare collision only makes a count too low.
std::optional<Tensor> Matching::people(Session& session) const {
  if (!layout_->key || (layout_->joined && !repeats_)) return std::nullopt;
  if (layout_->joined) return column_of(keys_[base_].hashes, 0);
  const auto is_upload = [](const Part& part) { return part.table.uploaded; };
  if (std::ranges::all_of(layout_->parts, is_upload)) return std::nullopt;
  const Tensor all = combine([&](const Part& part) {
    if (!is_upload(part)) {
      return slice(feed_keys(session, part, *part.key).hashes, {.axis = 1, .stop = 1});
    }
    // An upload has no hashes, so each of its rows is another person.
    std::vector<std::int64_t> numbers(static_cast<std::size_t>(part.table.rows));
    std::iota(numbers.begin(), numbers.end(), static_cast<std::int64_t>(part.position) * max_rows);
    return reshape(constant(numbers), {-1, 1});
  });
  return reshape(all, {-1});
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
