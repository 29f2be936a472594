#include "view/progress/card_list.h"

#include "text/json.h"
#include "view/progress/gpu_bars.h"
#include "view/text/table.h"

namespace muster {

std::string cards_text(const std::vector<Card>& cards, const std::set<std::string>& unlisted,
                       const Style& style) {
  Table table;
  table.add_column("GPU", Table::Align::kWhole);
  table.add_column("name");
  table.add_column("memory", Table::Align::kRight);
  table.add_column("load", Table::Align::kRight);
  table.add_column("held by");
  for (const Card& card : cards) {
    const char* vacant = card.is_lost                 ? "(it does not answer)"
                         : unlisted.contains(card.id) ? "?"
                                                      : "nobody";
    table.add_row({card.label, card.name, memory_text(card), load_text(card),
                   card.holders.empty() ? Cell(vacant, Ink::kDim) : card.holders.front()});
    for (size_t i = 1; i < card.holders.size(); ++i)
      table.add_row({"", "", "", "", card.holders[i]});
  }
  return table.render(style);
}

std::string cards_json(const std::vector<Card>& cards, const std::set<std::string>& unlisted) {
  std::string text;
  JsonWriter json(text);
  json.begin_object().key("gpus").begin_array();
  for (const Card& card : cards) {
    json.begin_object().key("id").string(card.id).key("device").string(card.label);
    json.key("name").string(card.name).key("mig").boolean(card.is_slice);
    json.key("lost").boolean(card.is_lost).key("memory_total_mib");
    card.total ? json.integer(card.total->mebibytes()) : json.null();
    json.key("memory_used_mib");
    card.used ? json.integer(card.used->mebibytes()) : json.null();
    json.key("util");
    card.utilisation ? json.integer(*card.utilisation) : json.null();
    json.key("holders_known").boolean(!unlisted.contains(card.id));
    json.key("holders").strings(card.holders).end_object();
  }
  json.end_array().end_object();
  return text + "\n";
}

}  // namespace muster
