#include "places/pool/worker_link.h"

#include <algorithm>

#include <fmt/core.h>

#include "places/cluster/protocol/submission.h"

namespace muster {
namespace {

constexpr Duration kCrowdedTime = std::chrono::seconds(3);

constexpr Duration kFirstMoment = std::chrono::milliseconds(500);

HeldTask held_for(const mail::Task& task) {
  const Order& order = task.job_task.order();
  HeldTask held{.task = order.task,
                .request = order.start.allocation.request,
                .hosts = order.hosts,
                .serial = task.job_task.progress.serial};
  held.request.gpu.overflows = task.job_task.progress.overflows;
  return held;
}

}  // namespace

WorkerLink::WorkerLink(WorkerPlan plan, const std::string& folder, Listener& listener)
    : plan_(std::move(plan)), mailbox_(folder, plan_.batch, plan_.id), listener_(listener) {}

std::string WorkerLink::name() const {
  const std::string& where = has_come() ? host_ : plan_.machine;
  return fmt::format("worker {}{}{}", plan_.id, where.empty() ? "" : " on ", where);
}

bool WorkerLink::is_fresh() const {
  return !lease_ || (!plan_.is_adopted && os::now() - came_at_ < kFirstMoment);
}

// Room.

NodeRoom WorkerLink::room_beside(const std::function<bool(const HeldTask&)>& counts) const {
  NodeRoom room = empty_room();
  for (const bool is_running : {true, false}) {
    for (const auto& [ticket, held] : tasks_) {
      if (held.is_running == is_running && held.takes_room && counts(held))
        room.take(held.request, held.cards);
    }
  }
  return room;
}

const NodeRoom& WorkerLink::room() {
  if (!room_) room_ = room_beside([](const HeldTask&) { return true; });
  return *room_;
}

void WorkerLink::keep_room_for(const Request& request) {
  NodeRoom after = room();
  after.take(request,
             after.fit(request).value_or(empty_room().fit(request).value_or(CardPlaces())));
  room_ = std::move(after);
  keeps_room_ = true;
}

void WorkerLink::forget_kept_room() {
  if (std::exchange(keeps_room_, false)) room_.reset();
}

bool WorkerLink::is_crowded_for(KindIndex kind) const {
  const auto found = crowded_until_.find(kind);
  return found != crowded_until_.end() && os::now() < found->second;
}

CardHealth WorkerLink::best_card() const {
  return gpus_.cards.empty() ? CardHealth::kGood
                             : std::ranges::min(gpus_.cards, {}, &Card::health).health;
}

// Orders.

void WorkerLink::give(mail::Task task, KindIndex kind) {
  HeldTask& held = tasks_[task.ticket] = held_for(task);
  held.kind = kind;
  held.has_whole_time = is_fresh();
  if (room_) room_->take(held.request);
  mailbox_.post(std::move(task));
}

void WorkerLink::stop(Ticket ticket, Urgency urgency) {
  HeldTask& held = tasks_.at(ticket);
  if (urgency == Urgency::kRetract && (held.is_running || held.stop)) return;
  held.stop = urgency;
  mailbox_.post(mail::Stop{ticket, urgency});
  if (urgency != Urgency::kAbandon) return;
  const Outcome outcome{.ending = Ending::kCancelled,
                        .at = os::wall_clock(),
                        .reason = "abandoned without word from its worker"};
  held.is_running ? release(ticket, AttemptEnded{held.serial, outcome})
                  : release(ticket, Returned());
}

void WorkerLink::rate_card(const std::string& id, CardHealth health) {
  const auto card = std::ranges::find(gpus_.cards, id, &Card::id);
  if (card == gpus_.cards.end() || std::exchange(card->health, health) == health) return;
  if (!has_said_farewell_) mailbox_.post(mail::Rating{id, health});
}

void WorkerLink::dismiss() {
  is_leaving_ = true;
  mailbox_.post(mail::Dismissal());
}

std::map<Ticket, HeldTask> WorkerLink::read_past_orders() {
  std::map<Ticket, HeldTask> given;
  for (const WorkerOrder& order : mailbox_.read_orders().value_or(std::vector<WorkerOrder>())) {
    is_leaving_ |= std::holds_alternative<mail::Dismissal>(order);
    if (const auto* task = std::get_if<mail::Task>(&order)) given[task->ticket] = held_for(*task);
    if (const auto* stop = std::get_if<mail::Stop>(&order))
      given[stop->ticket].stop = stop->urgency;
  }
  return given;
}

// Reports.

bool WorkerLink::read_reports() {
  std::vector<WorkerReport> reports = mailbox_.read_reports().value_or(std::vector<WorkerReport>());
  for (WorkerReport& report : reports) std::visit([&](auto& one) { take(one); }, report);
  if (!reports.empty()) room_.reset();
  return !reports.empty();
}

void WorkerLink::take(mail::Offer& offer) {
  host_ = offer.host.empty() ? "?" : std::move(offer.host);
  came_at_ = os::now();
  gpus_.cards = offer.cards;
  capacity_ = {.cpus = offer.cpus,
               .memory = offer.memory,
               .cards = std::move(offer.cards),
               .why_no_cards = std::move(offer.why_no_cards),
               .nodes = INT32_MAX};
  listener_.opened(*this);
}

void WorkerLink::take(mail::News& news) {
  auto* start = std::get_if<AttemptStarted>(&news.what);
  has_started_tasks_ |= start != nullptr;
  const auto found = tasks_.find(news.ticket);
  if (found == tasks_.end()) return;
  HeldTask& held = found->second;
  if (start != nullptr) {
    if (held.stop == Urgency::kRetract) held.stop.reset();  // It came too late.
    held.serial = start->serial;
    held.started = start->at;
    for (const Card& card : gpus_.cards) {
      if (std::ranges::count(start->allocation.cards, card.id) > 0)
        held.cards.push_back(&card - gpus_.cards.data());
    }
    if (!std::exchange(held.is_running, true))
      listener_.started(*this, held.task, std::move(*start));
  } else if (auto* returned = std::get_if<Returned>(&news.what)) {
    if (!held.stop && held.kind) crowded_until_[*held.kind] = os::now() + kCrowdedTime;
    release(news.ticket, std::move(*returned));
  } else if (held.is_running) {
    crowded_until_.clear();
    release(news.ticket, std::move(std::get<AttemptEnded>(news.what)));
  } else {
    release(news.ticket, Returned());  // The record of its start is damaged.
  }
}

void WorkerLink::take(const mail::Vacancy& vacancy) {
  if (const auto found = tasks_.find(vacancy.ticket); found != tasks_.end())
    found->second.takes_room = false;
}

void WorkerLink::take(const GpuReport& report) {
  for (auto& [ticket, held] : tasks_) {
    GpuNeed& need = held.request.gpu.need;
    if (held.task == report.task && need.peak < report.seen.peak) need = need_by(report.seen);
  }
  crowded_until_.clear();
  listener_.measured(report);
}

void WorkerLink::take(const mail::Closing& closing) {
  is_leaving_ = true;
  is_out_of_time_ = closing.is_out_of_time;
}

void WorkerLink::take(const mail::Farewell&) {
  is_leaving_ = has_said_farewell_ = true;
  lose_tasks(fmt::format("{} has left without a record of the task's end", name()));
}

void WorkerLink::lose_tasks(const std::string& why) {
  while (!tasks_.empty()) {
    const auto& [ticket, held] = *tasks_.begin();
    const bool is_cancelled = held.stop && held.stop != Urgency::kRetract;
    const Outcome outcome{.ending = is_cancelled ? Ending::kCancelled : Ending::kLost,
                          .at = os::wall_clock(),
                          .reason = is_cancelled ? "cancelled while it ran" : "lost: " + why};
    held.is_running ? release(ticket, AttemptEnded{held.serial, outcome})
                    : release(ticket, Returned());
  }
}

void WorkerLink::release(Ticket ticket, Event::What what) {
  const HeldTask held = std::move(tasks_.extract(ticket).mapped());
  if (held.stop && std::holds_alternative<Returned>(what)) what = fate_after(*held.stop);
  room_.reset();
  listener_.released(*this, held, std::move(what));
}

}  // namespace muster
