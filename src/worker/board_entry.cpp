#include "worker/board_entry.h"

#include "base/strings.h"
#include "probe/process_fields.h"

namespace muster {
namespace {

constexpr std::string_view kEntryEnd = "\n\n";

int64_t number_of(Instant time) { return time.time_since_epoch().count(); }
Instant instant_of(int64_t number) { return Instant(Duration(number)); }

FieldWriter room_fields(std::string_view kind, const Amount& amount, Instant since) {
  FieldWriter fields(kind);
  fields.integer("cpus", amount.cpus).integer("memory", amount.memory.count);
  return fields.integer("since", number_of(since));
}

Amount amount_in(const FieldReader& fields) {
  return {fields.get<int64_t>("cpus"), {fields.get<int64_t>("memory")}};
}

std::string head_line(const BoardEntry& entry) {
  const RunClaim& claim = entry.claim;
  FieldWriter fields = room_fields("run", claim.machine, claim.last_start);
  fields.text("folder", claim.run).text("scope", entry.scope).text("journals", entry.journals);
  fields.integer("cpu_limit", claim.limit.cpus).integer("memory_limit", claim.limit.memory.count);
  fields.integer("cards", claim.cards).integer("card_memory", claim.card_memory.count);
  if (entry.alone_until) fields.integer("alone_until", number_of(*entry.alone_until));
  for (const int cpu : claim.cpu_ids) fields.integer("cpu", cpu);
  return write_process(fields, entry.host, entry.runner).line();
}

BoardEntry entry_in(const FieldReader& fields) {
  BoardEntry entry{
      .claim = {.run = fields.text("folder"),
                .machine = amount_in(fields),
                .cards = fields.get<int>("cards"),
                .card_memory = {fields.get<int64_t>("card_memory")},
                .limit = {fields.get<int64_t>("cpu_limit"), {fields.get<int64_t>("memory_limit")}},
                .last_start = instant_of(fields.get<int64_t>("since"))},
      .scope = fields.text("scope"),
      .journals = fields.text("journals"),
      .host = read_host(fields),
      .runner = read_process(fields)};
  if (const auto until = fields.integer("alone_until")) entry.alone_until = instant_of(*until);
  for (const std::string& cpu : fields.texts("cpu"))
    entry.claim.cpu_ids.push_back(static_cast<int>(parse_integer(cpu).value_or(0)));
  return entry;
}

// A line about a card belongs to the room above it.
void read_held_line(const FieldReader& fields, RunClaim& claim) {
  const Instant since = instant_of(fields.get<int64_t>("since"));
  const Share share{fields.get<int64_t>("share")};
  const Bytes card_memory{fields.get<int64_t>("card_memory")};
  if (fields.kind() == "held") {
    claim.held.push_back({amount_in(fields), since, {}, fields.get<bool>("open_ended")});
  } else if (fields.kind() == "held_card" && !claim.held.empty()) {
    claim.held.back().cards.emplace_back(
        fields.text("id"),
        GpuClaim{.share = share, .memory = card_memory, .is_alone = fields.get<bool>("alone")});
  }
}

void read_wanted_line(const FieldReader& fields, std::string_view kind,
                      std::vector<WantedRoom>& rooms) {
  const Bytes card_memory{fields.get<int64_t>("card_memory")};
  if (fields.kind() == kind) {
    rooms.push_back({.amount = amount_in(fields),
                     .since = instant_of(fields.get<int64_t>("since")),
                     .tasks = fields.get<int64_t>("tasks"),
                     .gpu = {.count = fields.get<int>("gpus"),
                             .share = {fields.get<int64_t>("share")},
                             .memory = card_memory},
                     .is_open_ended = fields.get<bool>("open_ended"),
                     .is_urgent = fields.get<bool>("urgent")});
  } else if (fields.kind() == std::string(kind) + "_card" && !rooms.empty()) {
    Card& card = rooms.back().cards.emplace_back(Card{.id = fields.text("id")});
    if (fields.integer("card_memory")) card.total = card_memory;
  }
}

void add_line(std::string& text, const FieldWriter& fields) {
  text.append("\n").append(fields.line());
}

void add_wanted_lines(std::string& text, std::string_view kind, const WantedRoom& wanted) {
  FieldWriter fields = room_fields(kind, wanted.amount, wanted.since);
  fields.integer("tasks", wanted.tasks).integer("gpus", wanted.gpu.count);
  fields.integer("share", wanted.gpu.share.units).integer("card_memory", wanted.gpu.memory.count);
  add_line(text,
           fields.integer("open_ended", wanted.is_open_ended).integer("urgent", wanted.is_urgent));
  for (const Card& card : wanted.cards) {
    FieldWriter card_fields(std::string(kind) + "_card");
    if (card.total) card_fields.integer("card_memory", card.total->count);
    add_line(text, card_fields.text("id", card.id));
  }
}

}  // namespace

std::string encode(const BoardEntry& entry) {
  std::string text = head_line(entry);
  for (const HeldRoom& held : entry.claim.held) {
    add_line(
        text,
        room_fields("held", held.amount, held.since).integer("open_ended", held.is_open_ended));
    for (const auto& [id, claim] : held.cards) {
      FieldWriter fields("held_card");
      fields.text("id", id).integer("share", claim.share.units);
      add_line(text,
               fields.integer("card_memory", claim.memory.count).integer("alone", claim.is_alone));
    }
  }
  for (const WantedRoom& room : entry.claim.wanted) add_wanted_lines(text, "wanted", room);
  for (const WantedRoom& room : entry.claim.companions) add_wanted_lines(text, "companion", room);
  return text.append(kEntryEnd);
}

std::optional<BoardEntry> decode_board_entry(std::string_view text) {
  const size_t end = text.find(kEntryEnd);
  if (end == kNowhere) return std::nullopt;
  const std::vector<std::string_view> lines = split(text.substr(0, end), '\n');
  BoardEntry entry = entry_in(FieldReader(lines.front()));
  for (const std::string_view line : lines) {
    const FieldReader fields(line);
    read_held_line(fields, entry.claim);
    read_wanted_line(fields, "wanted", entry.claim.wanted);
    read_wanted_line(fields, "companion", entry.claim.companions);
  }
  return entry;
}

}  // namespace muster
