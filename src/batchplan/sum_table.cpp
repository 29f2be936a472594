#include "batchplan/sum_table.h"

#include <algorithm>

namespace muster::batchplan {
namespace {

constexpr int64_t kWordBits = 64;
constexpr int64_t kMostWords = 8 << 20;

void add_shifted(const uint64_t* from, uint64_t* to, size_t words, int64_t shift) {
  const int64_t bits = shift % kWordBits;
  uint64_t carry = 0;
  for (size_t word = shift / kWordBits; word < words; ++word, ++from) {
    to[word] |= *from << bits | carry;
    carry = *from >> 1 >> (kWordBits - 1 - bits);  // Two shifts, since one by 64 is undefined.
  }
}

}  // namespace

std::optional<int64_t> SumTable::cost(const Groups& groups, Move corner) {
  const int64_t rows = corner.down + 1;
  const int64_t row_words = corner.right / kWordBits + 1;
  if (rows * row_words * (std::ssize(groups) + 1) > kMostWords) return std::nullopt;
  int64_t steps = 0;
  for (const std::vector<Move>& moves : groups) {
    steps += (std::ssize(moves) + 1) * rows * (row_words + 2);
  }
  return steps;
}

SumTable::SumTable(const Groups& groups, Move corner)
    : groups_(groups),
      rows_(corner.down + 1),
      row_words_(corner.right / kWordBits + 1),
      bits_(rows_ * row_words_ * (groups.size() + 1)) {
  bits_[0] = 1;
  for (size_t made = 0; made < groups.size(); ++made) {
    for (const Move& move : groups[made]) {
      for (int64_t row = 0; row + move.down <= corner.down; ++row) {
        add_shifted(&bits_[row_start(made, row)], &bits_[row_start(made + 1, row + move.down)],
                    row_words_, move.right);
      }
    }
  }
}

std::vector<size_t> SumTable::way_to(Move cell) const {
  std::vector<size_t> way(groups_.size());
  for (size_t made = groups_.size(); made-- > 0;) {
    const auto before = [&](Move move) {
      return Move{cell.down - move.down, cell.right - move.right};
    };
    const auto move = std::ranges::find_if(
        groups_[made], [&](Move candidate) { return has(made, before(candidate)); });
    way[made] = move - groups_[made].begin();
    cell = before(*move);
  }
  return way;
}

size_t SumTable::row_start(size_t moves_made, int64_t row) const {
  return (moves_made * rows_ + row) * row_words_;
}

bool SumTable::has(size_t moves_made, Move cell) const {
  if (cell.down < 0 || cell.right < 0) return false;
  const uint64_t word = bits_[row_start(moves_made, cell.down) + cell.right / kWordBits];
  return (word >> cell.right % kWordBits & 1) != 0;
}

}  // namespace muster::batchplan
