#include "formats/htcondor/keywords.h"

#include <array>
#include <map>

#include "base/strings.h"
#include "formats/htcondor/classad/value.h"

namespace muster::htcondor {
namespace {

using enum Keyword::Form;
using enum Keyword::Reach;

// clang-format off
constexpr auto kKeywords = std::to_array<Keyword>({
    {"executable", "Cmd", kApart, kMuster},
    {"arguments", "Args", kApart, kMuster},
    {"environment", "Env", kApart, kMuster},
    {"getenv", "get_env", kApart, kMuster},
    {"initialdir", "initial_dir", kApart, kMuster},
    {"input", "stdin", kApart, kMuster},
    {"output", "stdout", kApart, kMuster},
    {"error", "stderr", kApart, kMuster},
    {"log", "UserLog", kApart, kMuster},
    {"universe", "JobUniverse", kApart, kBoth},
    {"should_transfer_files", "ShouldTransferFiles", kApart, kMuster},
    {"when_to_transfer_output", "WhenToTransferOutput", kApart, kMuster},
    {"transfer_executable", "TransferExecutable", kApart, kMuster},
    {"transfer_input_files", "TransferInputFiles", kApart, kMuster},
    {"transfer_output_files", "TransferOutputFiles", kApart, kMuster},
    {"transfer_output_remaps", "TransferOutputRemaps", kApart, kMuster},
    {"transfer_checkpoint_files", "TransferCheckpointFiles", kApart, kMuster},
    {"preserve_relative_paths", "PreserveRelativePaths", kApart, kMuster},
    {"stream_output", "StreamOut", kApart, kMuster},
    {"stream_error", "StreamErr", kApart, kMuster},

    {"docker_image", "DockerImage", kText, kBoth},
    {"container_image", "ContainerImage", kText, kMuster},
    {"priority", "prio", kInteger, kMuster},
    {"kill_sig", "KillSig", kText, kMuster},
    {"job_max_vacate_time", "JobMaxVacateTime", kExpression, kMuster},
    {"checkpoint_exit_code", "SuccessCheckpointExitCode", kInteger, kMuster},
    {"max_retries", "JobMaxRetries", kInteger, kMuster},
    {"success_exit_code", "JobSuccessExitCode", kInteger, kMuster},
    {"retry_until", "RetryUntil", kExpression, kMuster},
    {"on_exit_remove", "OnExitRemove", kExpression, kMuster},
    {"on_exit_hold", "OnExitHold", kExpression, kMuster},
    {"on_exit_hold_reason", "OnExitHoldReason", kExpression, kMuster},
    {"on_exit_hold_subcode", "OnExitHoldSubCode", kExpression, kMuster},
    {"periodic_hold", "PeriodicHold", kExpression, kBoth},
    {"periodic_hold_reason", "PeriodicHoldReason", kExpression, kBoth},
    {"periodic_hold_subcode", "PeriodicHoldSubCode", kExpression, kBoth},
    {"periodic_release", "PeriodicRelease", kExpression, kBoth},
    {"periodic_remove", "PeriodicRemove", kExpression, kBoth},
    {"periodic_vacate", "PeriodicVacate", kExpression, kMuster},
    {"allowed_execute_duration", "AllowedExecuteDuration", kExpression, kMuster},
    {"allowed_job_duration", "AllowedJobDuration", kExpression, kMuster},
    {"max_materialize", "JobMaterializeLimit", kInteger, kMuster},
    {"request_cpus", "RequestCpus", kExpression, kMuster},
    {"request_memory", "RequestMemory", kMebibytes, kMuster},
    {"request_gpus", "RequestGPUs", kExpression, kMuster},

    {"request_disk", "RequestDisk", kKibibytes, kBoth},
    {"requirements", "Requirements", kExpression, kBoth},
    {"rank", "Rank", kExpression, kBoth},
    {"require_gpus", "RequireGPUs", kExpression, kBoth},
    {"gpus_minimum_capability", "GPUsMinCapability", kExpression, kBoth},
    {"gpus_maximum_capability", "GPUsMaxCapability", kExpression, kBoth},
    {"gpus_minimum_memory", "GPUsMinMemory", kMebibytes, kBoth},
    {"gpus_minimum_runtime", "GPUsMinRuntime", kExpression, kBoth},

    {"batch_name", "JobBatchName"},
    {"max_job_retirement_time", "MaxJobRetirementTime", kExpression},
    {"accounting_group", "AcctGroup"},
    {"accounting_group_user", "AcctGroupUser"},
    {"concurrency_limits", "ConcurrencyLimits"},
    {"job_lease_duration", "JobLeaseDuration", kExpression},
    {"leave_in_queue", "LeaveJobInQueue", kExpression},
    {"max_idle", "materialize_max_idle"},
    {"nice_user", "NiceUser"},
    {"notification", "JobNotification"},
    {"notify_user", "NotifyUser"},
    {"want_graceful_removal", "WantGracefulRemoval", kExpression},
    {"allow_arguments_v1"}, {"allow_environment_v1"}, {"batch_queue"}, {"batch_runtime"},
    {"concurrency_limits_expr"}, {"container_service_names"}, {"container_target_dir"},
    {"copy_to_spool"}, {"coresize"}, {"cron_day_of_month"}, {"cron_day_of_week"}, {"cron_hour"},
    {"cron_minute"}, {"cron_month"}, {"cron_prep_time"}, {"cron_window"}, {"cuda_version"},
    {"dagman_log"}, {"deferral_prep_time"}, {"deferral_time"}, {"deferral_window"}, {"description"},
    {"docker_network_type"}, {"docker_override_entrypoint"}, {"docker_pull_policy"},
    {"docker_send_credentials"}, {"email_attributes"}, {"encrypt_execute_directory"},
    {"encrypt_input_files"}, {"encrypt_output_files"}, {"erase_output_and_error_on_restart"},
    {"grid_resource"}, {"hold"}, {"image_size"}, {"job_ad_information_attrs"},
    {"job_machine_attrs"}, {"job_machine_attrs_history_length"}, {"keep_claim_idle"},
    {"kill_sig_timeout"}, {"load_profile"}, {"machine_count"}, {"manifest"}, {"manifest_dir"},
    {"match_list_length"}, {"max_transfer_input_mb"}, {"max_transfer_output_mb"},
    {"mount_under_scratch"}, {"next_job_start_delay"}, {"public_input_files"},
    {"retry_request_disk"}, {"retry_request_memory"}, {"retry_request_memory_increase"},
    {"retry_request_memory_max"}, {"run_as_owner"}, {"scitokens_file"}, {"skip_filechecks"},
    {"stack_size"}, {"stream_input"}, {"submit_event_notes"}, {"transfer_container"},
    {"transfer_plugins"}, {"ulog_execute_attrs"}, {"use_oauth_services"}, {"use_scitokens"},
    {"use_x509userproxy"}, {"want_io_proxy"}, {"x509userproxy"},

    {"checkpoint_destination", "", kText, kNobody},
    {"hold_kill_sig", "", kText, kNobody},
    {"log_xml", "", kText, kNobody},
    {"noop_job", "", kText, kNobody},
    {"output_destination", "", kText, kNobody},
    {"output_directory", "", kText, kNobody},
    {"remote_initialdir", "", kText, kNobody},
    {"remove_kill_sig", "", kText, kNobody},
    {"transfer_error", "", kText, kNobody},
    {"transfer_input", "", kText, kNobody},
    {"transfer_output", "", kText, kNobody},
});
// clang-format on

std::string_view after_prefix(std::string_view name, std::string_view prefix) {
  return classad::is_same_name(name.substr(0, prefix.size()), prefix) ? name.substr(prefix.size())
                                                                      : "";
}

std::string closest(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string hint = suggest(name, candidates);
  return hint.starts_with("did you mean") ? hint : "";
}

}  // namespace

const Keyword* find_keyword(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string_view, const Keyword*, classad::NameLess> keywords;
    for (const Keyword& keyword : kKeywords) {
      keywords[keyword.name] = &keyword;
      if (!keyword.alias.empty()) keywords[keyword.alias] = &keyword;
    }
    return keywords;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

std::string hint_for_keyword(std::string_view name) {
  if (classad::is_same_name(name, "request_mem")) return "did you mean 'request_memory'?";
  std::vector<std::string> names;
  names.reserve(kKeywords.size());
  for (const Keyword& keyword : kKeywords) names.emplace_back(keyword.name);
  return closest(name, names);
}

std::string_view attribute_in(std::string_view macro_name) {
  return after_prefix(macro_name, "MY.");
}

std::string_view resource_in(std::string_view macro_name) {
  const std::string_view resource = after_prefix(macro_name, "request_");
  if (!is_identifier(resource)) return "";
  return closest(resource, {"cpus", "gpus", "memory", "mem", "disk"}).empty() ? resource : "";
}

}  // namespace muster::htcondor
