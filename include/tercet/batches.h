#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "tercet/array.h"
#include "tercet/tensor.h"

namespace mpc {

class Session;

struct BatchOptions {
  /// Draws a new order for each pass from the coin that the parties share. Otherwise rows keep
  /// their order.
  bool shuffle = true;
};

/// The same rows of several tensors. Within a loop, a program that was built from one batch serves
/// the later ones of its size. Any other use of a batch that a later one has replaced is refused.
struct Batch {
  /// In the order given to `Session::batches`.
  std::vector<Tensor> tensors;
  /// The positions of its rows in the whole, which are public.
  Array rows;

  /// Throws InputError if there is no such tensor.
  const Tensor& operator[](std::size_t index) const;
  /// How many rows it has.
  std::int64_t size() const { return rows.size(); }
};

/// The batches of a data set. Each loop over it is one pass, whose last batch may be short. It must
/// not outlive its session.
class Batches {
 public:
  /// The same as `Session::batches`.
  Batches(Session& session, std::vector<Tensor> data, std::int64_t batch_size,
          const BatchOptions& options = {});

  /// How many batches a pass has.
  std::int64_t size() const;

  class Iterator {
   public:
    const Batch& operator*() const { return batches_->current_; }
    const Batch* operator->() const { return &batches_->current_; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t) const { return index_ == batches_->size(); }

   private:
    friend class Batches;
    explicit Iterator(Batches& batches) : batches_(&batches) {}

    Batches* batches_;
    std::int64_t index_ = 0;
  };
  /// Starts a pass. Under `join` all three parties must do so together.
  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

 private:
  void select(std::int64_t index);

  Session* session_;
  std::int64_t batch_size_;
  BatchOptions options_;
  std::vector<std::int64_t> order_;
  std::vector<Tensor> data_;
  /// What the parties call the rows of a full batch, and of a short one.
  std::shared_ptr<const std::string> full_name_;
  std::shared_ptr<const std::string> short_name_;
  Batch current_;
};

}  // namespace mpc
