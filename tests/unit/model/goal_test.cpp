#include "model/goal.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

TEST(Goal, IsKnownForTheUsualNamesOfTheField) {
  for (const char* name : {"top1",
                           "val_acc",
                           "mAP",
                           "mAP50",
                           "eval/F1",
                           "meanReward",
                           "tokens_per_s",
                           "tok_s",
                           "exact_match",
                           "pass_at_1",
                           "win_rate",
                           "mrr",
                           "mcc",
                           "spearman",
                           "log_likelihood",
                           "recall_at_5",
                           "bleu_score",
                           "score",
                           "success_rate",
                           "episode_return",
                           "rougeL",
                           "memory_bandwidth",
                           "samples_per_second",
                           "acc_norm",
                           "acc_top5",
                           "inception_score"}) {
    EXPECT_EQ(known_goal(name), Goal::kMax) << name;
  }
  for (const char* name : {"loss",
                           "mape",
                           "top1_error",
                           "stop_time",
                           "time_per_step",
                           "fid_score",
                           "brier_score",
                           "negative_log_likelihood",
                           "time_to_accuracy",
                           "reward_loss",
                           "peak_memory",
                           "val_ppl",
                           "seconds",
                           "wall_s",
                           "latency_ms",
                           "false_positive_rate",
                           "wer",
                           "frechet_inception_distance",
                           "val_loss_epoch",
                           "latency_p99"}) {
    EXPECT_EQ(known_goal(name), Goal::kMin) << name;
  }
}

TEST(Goal, IsLeftOpenWhereTheNameAllowsDoubt) {
  for (const char* name : {"x",
                           "access",
                           "my_quality",
                           "anomaly_score",
                           "toxicity_score",
                           "accuracy_drop",
                           "neg_loss",
                           "error_reduction",
                           "loss_scale",
                           "attack_success_rate",
                           "time_saved",
                           "loss/reward_model",
                           "grad_norm",
                           "free_memory",
                           "lr",
                           "top_p",
                           "entropy",
                           "jaccard_distance",
                           "flops_per_token",
                           "pearson_pvalue",
                           "reward_kl",
                           "survival_time",
                           "episode_duration"}) {
    EXPECT_EQ(known_goal(name), std::nullopt) << name;
  }
}

TEST(Goal, FollowsAUnitOfRateOrTimeBeforeTheName) {
  EXPECT_EQ(known_goal("speed", "s/it"), Goal::kMin);
  EXPECT_EQ(known_goal("x", "MB/s"), Goal::kMax);
  EXPECT_EQ(known_goal("x", "MB"), std::nullopt);
}

TEST(Goal, R2IsHighAlthoughItAlsoReadsAsAnEnding) {
  for (const char* name : {"r2", "val_r2", "r2_score"}) EXPECT_EQ(known_goal(name), Goal::kMax);
}

}  // namespace
}  // namespace muster
