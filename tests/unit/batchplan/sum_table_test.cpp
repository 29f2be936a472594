#include "batchplan/sum_table.h"

#include <set>
#include <utility>

#include <gtest/gtest.h>

#include "batchplan/requests.h"

namespace muster::batchplan {
namespace {

using Cell = std::pair<int64_t, int64_t>;

TEST(SumTable, ReachesWhatASetOfSumsDoesAcrossWords) {
  constexpr Move kCorner{3, 200};
  for (int seed = 0; seed < rounds(30); ++seed) {
    Dice dice(seed);
    SumTable::Groups groups(3);
    std::set<Cell> sums{{0, 0}};
    for (std::vector<Move>& moves : groups) {
      moves = {{0, 64}, {dice.roll(0, 2), dice.roll(0, 70)}, {dice.roll(0, 4), dice.roll(0, 270)}};
      for (const Cell& sum : std::exchange(sums, {})) {
        for (const Move& move : moves) sums.emplace(sum.first + move.down, sum.second + move.right);
      }
    }
    const SumTable table(groups, kCorner);
    for (Move cell{0, 0}; cell.down <= kCorner.down; ++cell.down) {
      for (cell.right = 0; cell.right <= kCorner.right; ++cell.right) {
        ASSERT_EQ(table.reaches(cell), sums.contains({cell.down, cell.right}));
        if (!table.reaches(cell)) continue;
        Cell end;
        auto moves = groups.begin();
        for (const size_t index : table.way_to(cell)) {
          const Move move = moves++->at(index);
          end = {end.first + move.down, end.second + move.right};
        }
        ASSERT_EQ(end, Cell(cell.down, cell.right));
      }
    }
  }
}

}  // namespace
}  // namespace muster::batchplan
