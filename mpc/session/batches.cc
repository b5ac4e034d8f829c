#include "tercet/batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "mpc/engine/batch_order.h"
#include "mpc/ops/relational/dropped_rows.h"
#include "mpc/ops/typing.h"
#include "mpc/session/session_impl.h"
#include "tercet/draws.h"
#include "tercet/error.h"
#include "tercet/nn.h"
#include "tercet/session.h"

namespace mpc {

const Tensor& Batch::operator[](std::size_t index) const {
  if (index < tensors.size()) return tensors[index];
  throw InputError(
      fmt::format("a batch has {} tensor(s), and no tensor {}", tensors.size(), index));
}

Batches::Batches(Session& session, std::vector<Tensor> data, std::int64_t batch_size,
                 const BatchOptions& options)
    : session_(&session), batch_size_(batch_size), options_(options) {
  if (data.empty()) throw InputError("batches: the list of tensors is empty");
  if (batch_size < 1) {
    throw InputError(
        fmt::format("batches: the batch size is {}, but must be at least 1", batch_size));
  }
  for (std::size_t i = 0; i < data.size(); ++i) {
    require_secret(data[i], "batches", fmt::format("data[{}]", i));
    const Shape& shape = data[i].shape();
    if (shape.rank() == 0)
      throw ShapeError(fmt::format("batches: tensor {} is a scalar, which has no rows", i));
    if (shape[0] != data[0].shape()[0]) {
      throw ShapeError(fmt::format(
          "batches: tensor {} has shape {} and tensor 0 has shape {}, but their rows must line up",
          i, to_string(shape), to_string(data[0].shape())));
    }
  }
  order_.resize(data[0].shape()[0]);
  StateTable& states = session.impl().states();
  const std::size_t count = data.size();
  std::vector<std::optional<std::size_t>> masks(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!kept_rows(data[i])) continue;
    masks[i] = data.size();
    data.push_back(row_bits(data[i]));
    data[i] = all_places(data[i]);
  }
  // Otherwise every step would compute all of its rows again.
  data = states.keep(std::move(data));
  for (std::size_t i = 0; i < count; ++i)
    data_.push_back(masks[i] ? with_dropped_rows(data[i], data[*masks[i]]) : data[i]);
  full_name_ = states.batch_rows().new_name();
  short_name_ = states.batch_rows().new_name();
}

std::int64_t Batches::size() const {
  return std::ssize(order_) / batch_size_ + (std::ssize(order_) % batch_size_ != 0 ? 1 : 0);
}

Batches::Iterator Batches::begin() {
  std::iota(order_.begin(), order_.end(), 0);
  if (options_.shuffle) {
    const RevealOptions everyone{.to = {all_parties.begin(), all_parties.end()}};
    const Program draw =
        Program(std::string(batch_order_program))
            .reveal("keys", uniform_each_run({std::ssize(order_)}, {0, 1}), everyone);
    order_ = batch_order(session_->run(draw).at("keys").values());
  }
  select(0);
  return Iterator(*this);
}

Batches::Iterator& Batches::Iterator::operator++() {
  batches_->select(++index_);
  return *this;
}

void Batches::select(std::int64_t index) {
  BatchRows& batch_rows = session_->impl().states().batch_rows();
  if (index >= size()) {
    batch_rows.leave(*full_name_);
    batch_rows.leave(*short_name_);
    return;
  }
  const std::int64_t count = std::min(batch_size_, std::ssize(order_) - index * batch_size_);
  const Bounds all(0, static_cast<double>(order_.size() - 1));
  const Tensor rows = public_input(count == batch_size_ ? *full_name_ : *short_name_, {count},
                                   {.bounds = all, .kind = Kind::integer});
  const auto first = order_.begin() + index * batch_size_;
  current_ = {{}, Ints(first, first + count)};
  for (const Tensor& tensor : data_) {
    const Tensor batch = take(all_places(tensor), rows);
    current_.tensors.push_back(
        kept_rows(tensor) ? with_dropped_rows(batch, take(row_bits(tensor), rows)) : batch);
  }
  session_->feed(rows, current_.rows);
  batch_rows.enter(rows, count == batch_size_ ? *short_name_ : *full_name_);
}

}  // namespace mpc
