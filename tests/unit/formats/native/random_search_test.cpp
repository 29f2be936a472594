// Random parameters are drawn the same way every time.
#include <set>

#include "formats/native/campaign_folder.h"

namespace muster::native {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Gt;
using testing::Le;
using testing::Lt;
using testing::Not;
using testing::SizeIs;

class RandomSearch : public CampaignFolder {
 protected:
  // `first` is a parameter before the two random ones, and `last` a setting of the campaign.
  Reading search(int samples, const std::string& first = "", const std::string& last = "") const {
    return read(fmt::format(R"(
      samples: {}
      params:
        {}
        lr: {{log_uniform: [1e-6, 1]}}
        dropout: {{uniform: [0.2, 0.6]}}
      run: echo
      {})",
                            samples, first, last));
  }
};

// In ascending order, and each only once.
std::set<double> distinct(const Words& draws) {
  std::set<double> numbers;
  for (const std::string& draw : draws) numbers.insert(std::stod(draw));
  return numbers;
}

int64_t count_below(const Words& draws, double limit) {
  return std::ranges::count_if(draws,
                               [&](const std::string& draw) { return std::stod(draw) < limit; });
}

TEST_F(RandomSearch, UniformSpreadsEvenlyBetweenItsBounds) {
  const Words draws = search(400).values("dropout");
  const std::set<double> numbers = distinct(draws);
  ASSERT_THAT(numbers, SizeIs(400));
  EXPECT_THAT(*numbers.begin(), AllOf(Ge(0.2), Lt(0.21)));
  EXPECT_THAT(*numbers.rbegin(), AllOf(Gt(0.59), Le(0.6)));
  EXPECT_THAT(count_below(draws, 0.4), AllOf(Gt(160), Lt(240)));
}

TEST_F(RandomSearch, LogUniformSpreadsEvenlyOverTheMagnitudes) {
  const Words draws = search(400).values("lr");
  EXPECT_THAT(distinct(draws), Each(AllOf(Ge(1e-6), Le(1.0))));
  EXPECT_THAT(count_below(draws, 1e-3), AllOf(Gt(160), Lt(240)));
}

// The values are spelled out, since a run that is resumed must get them in any process and release.
TEST_F(RandomSearch, TheSeedDecidesTheDraws) {
  const Words first = search(4, "", "random_seed: 1").values("lr");
  EXPECT_THAT(first, ElementsAre("0.0103665", "0.00978865", "0.0445618", "0.0910118"));
  EXPECT_EQ(search(4, "", "random_seed: 1").values("lr"), first);
  for (const std::string& draw : search(4, "", "random_seed: 2").values("lr")) {
    EXPECT_THAT(first, Not(Contains(draw)));
  }
}

TEST_F(RandomSearch, AnotherRandomParameterLeavesTheDrawsOfTheOthersAlone) {
  const Words before = search(4).values("dropout");
  const Reading wider = search(4, "decay: {uniform: [0.2, 0.6]}");
  EXPECT_EQ(wider.values("dropout"), before);
  EXPECT_NE(wider.values("decay"), before);
}

TEST_F(RandomSearch, ListsMultiplyTheSamplesAndShareTheirDraws) {
  const Words draws = search(3, "model: [a, b]").values("lr");
  EXPECT_THAT(draws, SizeIs(6));
  EXPECT_THAT(distinct(draws), SizeIs(3));
}

}  // namespace
}  // namespace muster::native
