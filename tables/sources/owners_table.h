#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "mpc/engine/parties.h"
#include "tercet/data_frame.h"
#include "tercet/session.h"

namespace mpc::tables {

/// What a caller gives for an owner's table. A party that is not the owner gives an empty frame.
using TableSource = std::variant<DataFrame, File>;

/// How the forms of those names are shared.
InputOptions sums_declaration();
InputOptions categories_declaration();

/// Where the cells of one scan are. It outlives the table as long as a tensor of it does, but only
/// its own session may feed from it.
class OwnersTable {
 public:
  OwnersTable(Session& session, Party owner, TableSource source, TableInfo info,
              std::int64_t max_categories);

  const std::string& name() const { return name_; }
  Party owner() const { return owner_; }
  const TableInfo& info() const { return info_; }
  std::int64_t rows() const { return info_.rows; }
  const std::weak_ptr<const void>& session() const { return session_token_; }
  /// Whether the owner has the cells in the clear. A daemon may have only shares of them.
  bool owner_has_cells() const { return owner_has_cells_; }
  /// The shape of the `categories` form.
  Shape category_slots() const;

  /// Has the owner present `cells` for an input. If it refuses them, every party throws.
  void feed(const Tensor& input, ColumnSource cells) const;
  /// A new input that is fed in that way. Its shares last as long as the tensor.
  Tensor share(std::string_view what, const Shape& shape, InputOptions options,
               const ColumnSource& cells) const;

 private:
  Session::Impl* session_;
  std::weak_ptr<const void> session_token_;
  std::string name_;
  Party owner_;
  TableSource source_;
  TableInfo info_;
  std::int64_t max_categories_;
  bool owner_has_cells_;
};

}  // namespace mpc::tables
