#include "model/goal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <vector>

#include "base/strings.h"

namespace muster {
namespace {

// Each list has a blank before and after each word. Digits at the end of a word do not count.
constexpr std::string_view kHigh =
    " acc accuracy ap ari auc aupr auprc auroc bacc bandwidth bertscore bleu bleurt chrf cider "
    "comet dice elbo exactmatch f1 fbeta fmeasure fscore fps gflops hitrate inceptionscore iops "
    "iou jaccard kappa "
    "kendall likelihood loglik mcc matthews meteor mfu miou mota mrr ndcg nmi passat pearson "
    "pearsonr pesq psnr qps r2 recall reward rouge rougel rougelsum sacrebleu sdr sisdr spearman "
    "spearmanr specificity speedup ssim stoi tflops throughput tpr winrate ";
constexpr std::string_view kLow =
    " ade bpb bpc bpd brier cer crossentropy crps duration ece eer elapsed epe err error fad fde "
    "fid "
    "fnr fpr fvd kid latency loss lpips mae mape memory mem mpjpe ms mse msle nll perplexity ppl "
    "regret rmse rmsle rss runtime sec second smape time ttft vram walltime wer xent ";
// These words tell the goal only where the rest of the name is among the qualifiers: not in
// "anomaly_score".
constexpr std::string_view kHighAlone =
    " bw efficiency em hit map precision return score sensitivity speed success top ";
constexpr std::string_view kLowAlone = " cost wall ";
constexpr std::string_view kQualifiers =
    " average avg bbox best box dev ep episode episodic eval final k last macro mask max mean "
    "median "
    "metric micro min parallel rate read s scaling test total train val valid validation "
    "weighted write ";
// With one of these, a name is about something else than the metric in it.
constexpr std::string_view kTurning =
    " available change coef decay decrease degradation delta diff difference drop false free gain "
    "gap improvement increase inv inverse left minus neg negative non norm not ratio reduction "
    "remaining saved saving scale std survival threshold var variance weight ";
constexpr std::string_view kEndings =
    " bytes corr correlation epoch gb gib index mb mib ns p pct percent r rho score step tau top "
    "us usage ";
constexpr std::string_view kCounted =
    " example frame image img it item iter op query req request sample step tok token ";

// Several words that count as one.
constexpr std::array<std::pair<std::string_view, std::string_view>, 19> kPhrases = {{
    {"_rouge_l_", "_rouge_"},
    {"_rouge_lsum_", "_rouge_"},
    {"_bert_score_", "_bertscore_"},
    {"_frechet_inception_distance_", "_fid_"},
    {"_kernel_inception_distance_", "_kid_"},
    {"_inception_score_", "_inceptionscore_"},
    {"_episode_duration_", "_survival_"},
    {"_episode_time_", "_survival_"},
    {"_negative_log_likelihood_", "_nll_"},
    {"_neg_log_likelihood_", "_nll_"},
    {"_false_positive_rate_", "_fpr_"},
    {"_false_negative_rate_", "_fnr_"},
    {"_true_positive_rate_", "_tpr_"},
    {"_cross_entropy_", "_crossentropy_"},
    {"_exact_match_", "_exactmatch_"},
    {"_acc_norm_", "_acc_"},
    {"_pass_at_", "_passat_"},
    {"_win_rate_", "_winrate_"},
    {"_hit_rate_", "_hitrate_"},
}};

bool is_among(std::string_view word, std::string_view list) {
  const auto has = [&](std::string_view form) {
    return list.find(" " + std::string(form) + " ") != kNowhere;
  };
  const std::string_view stem = word.substr(0, word.find_last_not_of("0123456789") + 1);
  return has(word) || has(stem) ||
         (stem.size() > 3 && stem.ends_with('s') && has(stem.substr(0, stem.size() - 1)));
}

// The place among the units of time, from the shortest.
std::optional<size_t> rank_as_time(std::string_view unit) {
  constexpr std::array<std::string_view, 7> kTimes = {" ns nsec nanosecond ",
                                                      " us \u00B5s \u03BCs usec microsecond ",
                                                      " ms msec millisecond ",
                                                      " s sec second ",
                                                      " min minute ",
                                                      " h hr hour ",
                                                      " d day "};
  unit = trim(unit);
  if (unit.size() > 2 && unit.ends_with('s') && is_letter(unit.front())) unit.remove_suffix(1);
  for (size_t rank = 0; rank < kTimes.size(); ++rank) {
    if (kTimes[rank].find(" " + std::string(unit) + " ") != kNowhere) return rank;
  }
  return std::nullopt;
}

// Such as "gflops", with or without a prefix.
bool is_unit_of_rate(std::string_view unit) {
  static const std::set<std::string_view> rates = {"bps",  "flops", "fps",  "hz",  "ibps",
                                                   "iops", "ips",   "lups", "ops", "qps",
                                                   "rps",  "sps",   "teps", "tps", "ups"};
  return rates.contains(unit) ||
         (!unit.empty() && is_one_of(unit.front(), "kmgtpe") && rates.contains(unit.substr(1)));
}

std::optional<Goal> goal_by_unit(std::string_view name, std::string_view unit) {
  std::string text = replace_all(to_lower(unit), " per ", "/");
  for (const char* inverse : {"s^-1", "s-1"}) text = replace_all(text, inverse, "/s");
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<size_t> above = rank_as_time(parts.front());
  std::optional<size_t> below;
  for (size_t i = 1; i < parts.size() && !below; ++i) below = rank_as_time(parts[i]);
  // A simulation's "ns/day" is a speed, and its "hours/ns" a cost.
  if (above && above == below) return std::nullopt;
  if (above) return below > above ? Goal::kMax : Goal::kMin;
  if (!below && !is_unit_of_rate(trim(parts.front()))) return std::nullopt;
  const std::string words = snake_case(name);
  const bool counts_faults = std::ranges::any_of(split(words, '_'), [](std::string_view word) {
    return word == "err" || word == "error" || word == "errors" || word == "loss";
  });
  return counts_faults ? Goal::kMin : Goal::kMax;
}

// "tokens_per_s", "tok_s"
bool names_a_rate(const std::vector<std::string_view>& words) {
  if (words.size() < 2 || !is_among(words.back(), " s sec second ")) return false;
  const std::string_view before = words[words.size() - 2];
  return before == "per" || (before != "step" && before != "iter" && is_among(before, kCounted));
}

std::optional<Goal> goal_by_name(std::string_view name) {
  std::string text = "_" + snake_case(name) + "_";
  for (const auto& [phrase, word] : kPhrases) text = replace_all(text, phrase, word);
  std::vector<std::string_view> words = split(text, '_');
  std::erase_if(words, [](std::string_view word) { return word.empty() || parse_integer(word); });
  const auto has = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_among(word, list); });
  };
  if (has(kTurning)) return std::nullopt;
  if (names_a_rate(words)) return has(" err error loss ") ? Goal::kMin : Goal::kMax;

  // In "time_to_accuracy" and "recall_at_5", what follows only says where it is measured.
  words.erase(std::ranges::find_if(words, [](auto word) { return is_among(word, " at per to "); }),
              words.end());
  // The last word says what the metric is: "jaccard_distance" is no Jaccard index.
  const auto says_how = [](std::string_view word) {
    return is_among(word, kQualifiers) || is_among(word, kEndings);
  };
  const auto last = std::find_if_not(words.rbegin(), words.rend(), says_how);
  if (last != words.rend() && (has(kHigh) || has(kLow)) && !is_among(*last, kHigh) &&
      !is_among(*last, kLow))
    return std::nullopt;
  if (has(kHigh) != has(kLow)) return has(kHigh) ? Goal::kMax : Goal::kMin;
  if (has(kHigh)) {
    if (is_among(words.back(), " bandwidth throughput ")) return Goal::kMax;
    return is_among(words.back(), " error loss time ") ? std::optional(Goal::kMin) : std::nullopt;
  }
  std::erase_if(words, [](auto word) { return is_among(word, kQualifiers); });
  if (words.size() != 1 || !(has(kHighAlone) || has(kLowAlone))) return std::nullopt;
  return has(kHighAlone) ? Goal::kMax : Goal::kMin;
}

}  // namespace

std::optional<Goal> known_goal(std::string_view name, std::string_view unit) {
  const std::optional<Goal> goal = goal_by_unit(name, unit);
  return goal ? goal : goal_by_name(name);
}

std::string_view name_of(Goal goal) { return goal == Goal::kMin ? "min" : "max"; }

bool is_better(double value, double other, Goal goal) {
  if (std::isnan(value) || std::isnan(other)) return !std::isnan(value);
  return goal == Goal::kMin ? value < other : value > other;
}

}  // namespace muster
