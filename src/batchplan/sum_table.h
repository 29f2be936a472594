// Subset sums in two dimensions, as rows of bits. Private to this module.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace muster::batchplan {

struct Move {
  int64_t down;
  int64_t right;
};

// The cells of a grid that can be reached from its top left by one move from each group.
class SumTable {
 public:
  using Groups = std::vector<std::vector<Move>>;

  // The steps that making the table takes. Nothing if it would take too much memory.
  static std::optional<int64_t> cost(const Groups& groups, Move corner);

  // `corner` is the bottom right cell. `groups` must outlive the table.
  SumTable(const Groups& groups, Move corner);

  bool reaches(Move cell) const { return has(groups_.size(), cell); }

  // For a cell that is reached, the index of a move in each group that leads there.
  std::vector<size_t> way_to(Move cell) const;

 private:
  size_t row_start(size_t moves_made, int64_t row) const;
  bool has(size_t moves_made, Move cell) const;

  const Groups& groups_;
  size_t rows_;
  size_t row_words_;
  std::vector<uint64_t> bits_;  // A grid for each number of moves made.
};

}  // namespace muster::batchplan
