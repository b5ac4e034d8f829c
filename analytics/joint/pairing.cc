#include "analytics/joint/pairing.h"

#include <algorithm>

#include "analytics/disclosures.h"
#include "analytics/joint/joint_table.h"
#include "tercet/compare.h"
#include "tercet/error.h"
#include "tercet/relational.h"

namespace mpc::analytics {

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
        owners_table(disclosure_log.session(), part)
            ->share("could be a key", {std::ssize(part.possible_keys)},
                    {.bounds = {0, 1}, .kind = Kind::integer},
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
      "so their rows may be in different orders; join them with `key`, once for each file if its "
      "names differ, or add `by_position` if row n of every file is the same record");
}

void require_rows_line_up(DisclosureLog& disclosure_log, const Layout& layout) {
  require_no_forgotten_key(disclosure_log, layout);
  if (!may_have_spacing(layout)) return;
  std::vector<Tensor> hashes;
  hashes.reserve(layout.parts.size());
  for (const Part& part : layout.parts) {
    hashes.push_back(owners_table(disclosure_log.session(), part)
                         ->share("empty rows", {1},
                                 {.bounds = text_key_bounds(), .kind = Kind::integer},
                                 {.form = ColumnForm::empty_rows}));
  }
  const Tensor least = min(concat(hashes));
  const Tensor shifted = (least > 0) & (least < max(concat(hashes)));
  const Program check = Program("line up").reveal(line_up_output, shifted, to_everyone());
  if (disclosure_log.run(check).at(line_up_output).item() == 0) return;
  throw InputError(
      "the files lie side by side, and have lines of only separators in different places; those "
      "may be spacing or records, so delete them, write NA in them, or join the files with `key`");
}

}  // namespace mpc::analytics
