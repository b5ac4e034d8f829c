#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analytics/disclosure_log.h"
#include "analytics/joint/layout.h"

namespace mpc::analytics {

/// An input of a part's owner, which is fed from its file. It replaces any earlier `name` of that
/// part, at the parties too.
Tensor feed_part(Session& session, const Part& part, const std::string& name, const Shape& shape,
                 InputOptions options, const ColumnSource& source);

/// A part's column in the `keys` or `distinct_keys` form.
struct Keys {
  /// [rows, 2].
  Tensor hashes;
  /// [rows, 1], bits.
  Tensor present;
};
Keys feed_keys(Session& session, const Part& part, const std::string& column,
               ColumnForm form = ColumnForm::keys);

/// Whether there are several parts, whose rows belong together by their numbers.
bool lies_side_by_side(const Layout& layout);
/// Whether those parts are all files, which may have lines of only separators.
bool may_have_spacing(const Layout& layout);
/// Whether there are several parts, files or uploads, and each has `possible_keys`.
bool may_have_keys(const Layout& layout);
/// Throws InputError if each of them has a column that could be a key, since their rows may then be
/// in different orders.
void require_no_forgotten_key(DisclosureLog& disclosure_log, const Layout& layout);
/// That check, and another. A line of only separators is skipped as spacing, but it may be a record
/// that misses every value. That shifts the rows unnoticed if all such files have some, so then it
/// throws InputError unless they are in the same places.
void require_rows_line_up(DisclosureLog& disclosure_log, const Layout& layout);

/// Which rows of the files make each row of the joint table. A join has one for each row of one
/// file, its base, and no party knows which of them are matched.
class Matching {
 public:
  /// A part's rows, or none if it has nothing to give.
  using Block = std::function<std::optional<Tensor>(const Part&)>;

  /// For a join, the owners share their keys. The base is the part with that index if one is given,
  /// or else the one whose keys repeat. Throws InputError if those of any other do.
  Matching(DisclosureLog& disclosure_log, const Layout& layout,
           std::optional<std::size_t> base = {});

  const Layout& layout() const { return *layout_; }
  std::int64_t rows() const;
  /// Whether one row of a file may be in several of the table.
  bool repeats() const { return repeats_; }

  /// Of a join: [rows, 1 + columns] integers. The first is 1 in the first row with each key, and
  /// each other in the first with each key and a number in that column. If the base has the column
  /// `within`, each of its values has its own first rows.
  Tensor firsts(Session& session, const std::vector<std::string>& columns,
                const std::optional<std::string>& within = {}) const;
  /// [rows], integers that are equal in the rows of one key. None if no two rows can share a key.
  std::optional<Tensor> people(Session& session) const;

  /// The blocks under each other if the files are stacked, and otherwise side by side. Each program
  /// that uses a join runs it anew.
  Tensor combine(const Block& block) const;
  /// Of a join: [rows, 1], the bits of the rows whose key is in every file.
  std::optional<Tensor> matched() const;

 private:
  void choose_base(DisclosureLog& disclosure_log);

  const Layout* layout_;
  std::size_t base_ = 0;
  bool repeats_ = false;
  std::vector<Keys> keys_;
};

}  // namespace mpc::analytics
