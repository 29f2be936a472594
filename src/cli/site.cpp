#include "cli/site.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"
#include "cli/run_summaries.h"
#include "os/path.h"
#include "text/json.h"

namespace muster::cli {
namespace {

constexpr size_t kMostRecentRuns = 6;
constexpr int64_t kMostPointsServed = 2000;
constexpr std::string_view kListKey = "all";

std::string key_of_run(const std::string& dir) { return fmt::format("{:016x}", digest(dir)); }

// Each run goes by its folder's name, or by its path where two have that name.
std::string offer_of(const std::vector<RunFolder>& runs, const std::string& own) {
  std::map<std::string_view, int> uses;
  for (const RunFolder& run : runs) ++uses[os::name_of(run.path())];
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("own").string_or_null(own).key("runs").begin_array();
  for (const RunFolder& run : runs) {
    const std::string name(os::name_of(run.path()));
    json.begin_object().key("key").string(key_of_run(run.path()));
    json.key("name").string(uses[name] > 1 ? run.shown() : name).end_object();
  }
  json.end_array().end_object();
  return text;
}

http::Response page_response(const http::Request& request, const page::Page& page,
                             const page::Serving& serving) {
  if (request.path == "/") return http::Response::html(page.html(&serving));
  const std::string have = request.value("have");
  std::set<std::string> versions;
  for (const std::string_view version : split(have, ',')) versions.emplace(version);
  return http::Response::html(page.update(serving, versions));
}

std::vector<TaskId> task_ids_in(const std::string& text) {
  std::vector<TaskId> ids;
  for (const std::string_view word : split(text, ',')) {
    if (const int64_t id = parse_integer(word).value_or(0); std::in_range<TaskId>(id) && id > 0)
      ids.push_back(static_cast<TaskId>(id));
  }
  return ids;
}

page::CurveWish wish_in(const http::Request& request) {
  const int64_t points = parse_integer(request.value("points")).value_or(kMostPointsServed);
  return {.charts = request.values("chart"),
          .most_points = static_cast<size_t>(std::clamp<int64_t>(points, 0, kMostPointsServed)),
          .prefers_epochs = request.value("epochs") == "true",
          .from = parse_number(request.value("from")).value_or(-INFINITY),
          .to = parse_number(request.value("to")).value_or(INFINITY)};
}

}  // namespace

Site::Site(std::vector<RunFolder> runs, const ResultFlags& flags) : flags_(flags) {
  for (RunFolder& run : runs) {
    if (std::ranges::count(named_, run.path(), &RunFolder::path) == 0)
      named_.push_back(std::move(run));
  }
}

void Site::check() {
  if (!named_.empty()) served(named_.front()).check_options();
}

http::Response Site::answer(const http::Request& request) {
  std::vector<RunFolder> runs = named_.empty() ? all_runs() : named_;
  std::erase_if(runs, std::not_fn(&RunFolder::exists));
  const bool is_page = request.path == "/" || request.path == "/update";
  std::string key = request.value("run");
  if (key.empty()) key = named_.empty() ? std::string(kListKey) : key_of_run(named_.front().path());
  if (key == kListKey && is_page) {
    const page::Page& list = list_of(runs, request.value("token"));
    return page_response(request, list, {listings_.pause(), offer_of(runs, "")});
  }

  const auto folder =
      std::ranges::find(runs, key, [](const RunFolder& one) { return key_of_run(one.path()); });
  if (folder == runs.end()) return http::Response::refusal(404, "there is no such run");
  ServedRun& run = served(*folder);
  if (is_page) {
    const page::Page& page = request.path == "/" ? run.first_page() : run.page();
    return page_response(request, page, {run.pause(), offer_of(runs, key)});
  }
  if (request.path == "/data") return http::Response::json(run.page().data());
  if (request.path == "/curves")
    return http::Response::json(run.curves(task_ids_in(request.value("tasks")), wish_in(request)));
  if (const auto ids = task_ids_in(request.value("id")); request.path == "/task" && !ids.empty())
    return http::Response::html(run.details(ids.front()));
  return http::Response::refusal(404, "there is no such page");
}

ServedRun& Site::served(const RunFolder& run) {
  const auto found = std::ranges::find(recent_, run.path(), &decltype(recent_)::value_type::first);
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.emplace_front(run.path(), ServedRun(run, flags_));
    if (recent_.size() > kMostRecentRuns) recent_.pop_back();
  }
  return recent_.front().second;
}

const page::Page& Site::list_of(const std::vector<RunFolder>& runs, const std::string& token) {
  listings_.run_if_due([&] {
    std::vector<ListedRun> listed;
    listed.reserve(runs.size());
    for (const RunFolder& run : runs) listed.push_back({summary_of(run), run.shown()});
    list_ = page::runs_page(listed, [&](const std::string& dir) {
      return fmt::format("?token={}&run={}", token, key_of_run(dir));
    });
  });
  return list_.value();
}

}  // namespace muster::cli
