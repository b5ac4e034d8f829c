#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tercet/compare.h"
#include "tercet/table.h"

// Counting people on shares. The rows that have one key are one person.
namespace mpc::analytics {

/// A category or a class is common if this many people have it, or as many as a standing rule asks
/// for. Only common ones are opened.
inline constexpr std::int64_t least_people = 5;

/// The values that occur in a vector.
struct Occurrence {
  /// The common ones in ascending order, and then zeros.
  Tensor common;
  /// The bits that are set where `common` holds one.
  Tensor present;
  /// How many different values there are, common or not.
  Tensor different;
};

/// After several joins, the people are as few as any of those makes them. This is the least that
/// `count` gives for one of the `joins`.
template <class Join, class Count>
Tensor fewest(const std::vector<Join>& joins, Count count) {
  Tensor found = count(joins[0]);
  for (const Join& join : std::span(joins).subspan(1)) found = minimum(found, count(join));
  return found;
}

class People {
 public:
  /// With the `keys_of_people`; without any, each row is another person. What `least` people
  /// have is common.
  People(const std::vector<Tensor>& keys, std::int64_t least);

  std::int64_t least() const { return least_; }
  bool one_row_each() const { return keys_.empty(); }
  /// How many have a row at which the vector `bits` is set.
  Tensor count(const Tensor& bits) const;
  /// How many have one of the rows at these public positions.
  Tensor count_in(const std::vector<std::int64_t>& rows) const;
  /// The most rows with their bit set that one of them may have.
  Tensor most_rows(const Tensor& bits) const;
  /// Which of the integers in `values`, one for each row, are common. It takes one sort, and gives
  /// the first `most` of them.
  Occurrence occurrence(const Tensor& values, std::int64_t most) const;

 private:
  std::vector<Tensor> keys_;
  std::int64_t least_;
};

/// For each of a table's joins, a word within `text_key_bounds` for each place.
std::vector<Tensor> keys_of_people(const Table& table);

/// Words of `text_key` that have been kept in a state, with their bounds again. Those make
/// comparing them cheaper.
Tensor as_key_words(const Tensor& kept);

}  // namespace mpc::analytics
