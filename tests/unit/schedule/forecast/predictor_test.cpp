#include "schedule/forecast/predictor.h"

#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace muster {
namespace {

using Setting = std::vector<std::pair<std::string, std::string>>;

Traits traits_of(const Setting& setting) {
  Params params;
  for (const auto& [name, text] : setting) params.add({name, text});
  return Traits(params);
}

std::string text(int number) { return std::to_string(number); }

class Predicting : public testing::Test {
 protected:
  void see(const Setting& setting, double value) { predictor_.add({traits_of(setting), value}); }
  Prediction expect(const Setting& setting) {
    predictor_.refit(true);
    return predictor_.predict(traits_of(setting)).value();
  }
  double allowance(const Setting& setting) {
    const Prediction prediction = expect(setting);
    return prediction.ample * prediction.doubt;
  }

  Predictor predictor_{0.03};
};

TEST_F(Predicting, NothingFollowsFromNothing) {
  see({}, 0);
  see({}, NAN);
  predictor_.refit(true);
  EXPECT_FALSE(predictor_.predict({}));
}

TEST_F(Predicting, AnOutlierRaisesNothingButItself) {
  for (int i = 0; i <= 20; ++i) see({{"i", text(i)}}, i == 20 ? 15 : 4);
  EXPECT_NEAR(allowance({{"i", "21"}}), 4, 1e-9);
  EXPECT_NEAR(allowance({{"i", "20"}}), 15, 1e-9);
}

TEST_F(Predicting, WhatIsCommonIsNoOutlier) {
  for (int i = 0; i < 30; ++i) see({{"name", "n" + text(i)}}, i % 3 == 0 ? 15 : 4);
  EXPECT_NEAR(expect({{"name", "new"}}).typical, 4, 1e-9);
  EXPECT_NEAR(allowance({{"name", "new"}}), 15, 1e-9);
}

TEST_F(Predicting, ParametersCountByWhatTheyDoAndNotByTheirNames) {
  for (const int lr : {1, 2}) {
    for (const int batch_size : {16, 32, 64})
      see({{"lr", text(lr)}, {"batch_size", text(batch_size)}}, 3.0 * lr);
  }
  EXPECT_NEAR(allowance({{"lr", "2"}, {"batch_size", "512"}}), 6, 1e-9);
  EXPECT_EQ(expect({{"lr", "2"}, {"batch_size", "512"}}).alike, 3);
  EXPECT_NEAR(allowance({{"lr", "4"}, {"batch_size", "16"}}), 12, 1e-9);
}

TEST_F(Predicting, AValueThatNoneHasHadIsDoubtedIfItMayBeASize) {
  see({{"n", "32"}, {"model", "small"}, {"seed", "0"}, {"lr", "0.01"}}, 4);
  EXPECT_NEAR(allowance({{"n", "32"}, {"model", "small"}, {"seed", "7"}, {"lr", "0.1"}}), 4, 1e-9);
  EXPECT_NEAR(allowance({{"n", "16"}, {"model", "small"}}), 4, 1e-9);
  EXPECT_NEAR(allowance({{"n", "96"}, {"model", "small"}}), 12, 1e-9);
  EXPECT_NEAR(allowance({{"n", "32"}, {"model", "large"}}), 8, 1e-9);
}

TEST_F(Predicting, GrowthThatAFixedPartHidesIsAllowedFor) {
  const auto memory = [](int batch) { return 1000.0 + 20 * batch; };
  for (const int batch : {8, 16, 32}) see({{"batch", text(batch)}}, memory(batch));
  EXPECT_GE(allowance({{"batch", "256"}}), memory(256));
}

TEST_F(Predicting, AFallIsNotReliedOn) {
  see({{"i", "0"}}, 15);
  see({{"i", "1"}}, 4);
  EXPECT_GE(allowance({{"i", "3"}}), 4 - 1e-9);
}

TEST_F(Predicting, NamesAndNumbersAreLearnedTogetherThroughNoise) {
  std::mt19937 random(1);
  predictor_ = Predictor(0.1);
  const auto time = [](int model, int epochs) { return std::pow(3, model) * epochs; };
  for (int i = 0; i < 60; ++i) {
    const int model = static_cast<int>(random() % 3);
    const int epochs = static_cast<int>(5 + random() % 100);
    see({{"model", "m" + text(model)}, {"epochs", text(epochs)}, {"seed", text(i)}},
        time(model, epochs) * (0.9 + static_cast<double>(random() % 200) / 1000));
  }
  for (const int model : {0, 1, 2}) {
    const Setting setting = {{"model", "m" + text(model)}, {"epochs", "150"}, {"seed", "99"}};
    EXPECT_NEAR(expect(setting).typical / time(model, 150), 1, 0.15);
  }
}

TEST_F(Predicting, AnEarlierLaunchIsScaledByTheTasksThatHaveRunAgain) {
  for (int i = 0; i < 20; ++i) predictor_.recall({traits_of({{"name", "n" + text(i)}}), 1.0 + i});
  EXPECT_NEAR(expect({{"name", "n17"}}).typical, 18, 1e-9);
  see({{"name", "n2"}}, 6);
  EXPECT_NEAR(expect({{"name", "n17"}}).typical, 36, 1e-9);
}

TEST_F(Predicting, ItRefitsEverMoreRarelyAndKeepsABoundedNumber) {
  int refits = 0;
  for (int i = 0; i < 5000; ++i) {
    see({{"i", text(i)}}, 1);
    refits += i < 300 && predictor_.refit() ? 1 : 0;
  }
  EXPECT_LT(refits, 50);
  EXPECT_EQ(predictor_.observations().size(), 4096);
}

}  // namespace
}  // namespace muster
