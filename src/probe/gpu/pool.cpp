#include "probe/gpu/pool.h"

#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

std::optional<int64_t> as_index(std::string_view entry) {
  return std::ranges::all_of(entry, is_digit) ? parse_integer(entry) : std::nullopt;
}

// Whether `entry` is a UUID, or the start of one.
bool is_uuid(std::string_view entry) {
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '-' || c == '/'; };
  return (entry.starts_with("GPU-") || entry.starts_with("MIG-")) && entry.size() > 4 &&
         std::ranges::all_of(entry, is_allowed);
}

bool abbreviates(std::string_view entry, std::string_view uuid) {
  // In the older name of a slice, "MIG-GPU-.../1/0", the numbers at the end cannot be cut short.
  if (uuid.find('/') != std::string_view::npos) return entry == uuid;
  return is_uuid(entry) && to_lower(uuid).starts_with(to_lower(entry));
}

std::string index_id(int64_t index) { return fmt::format("index:{}", index); }

// A card of which nothing is known but what the user calls it.
PoolCard unread_card(std::string_view entry) {
  const auto index = as_index(entry);
  return {.id = index ? index_id(*index) : std::string(entry),
          .label = std::string(entry),
          .is_slice = entry.starts_with("MIG-")};
}

bool contains(const std::vector<PoolCard>& cards, const PoolCard& card) {
  return std::ranges::any_of(cards, [&](const PoolCard& other) {
    return other.id == card.id || abbreviates(other.id, card.id) || abbreviates(card.id, other.id);
  });
}

std::string labels_of(const std::vector<PoolCard>& cards) {
  std::vector<std::string> labels(cards.size());
  std::ranges::transform(cards, labels.begin(), &PoolCard::label);
  return join(labels, ", ");
}

class Chooser {
 public:
  Chooser(const std::vector<GpuDevice>& devices, const std::string& driver_problem,
          const PoolChoice& choice)
      : devices_(devices), driver_problem_(driver_problem), wishes_(choice) {}

  GpuPool choose() const {
    GpuPool pool = wishes_.visible ? inherit(*wishes_.visible) : whole_machine();
    if (wishes_.devices) {
      pool.cards = select(*wishes_.devices, pool);
      pool.why_empty.clear();
    }
    pool.needs_pci_order = !wishes_.visible && std::ranges::any_of(pool.cards, [](const auto& c) {
      return as_index(c.label).has_value();
    });
    note_unread_cards(pool);
    return pool;
  }

 private:
  bool has_driver() const { return driver_problem_.empty(); }

  PoolCard card_of(size_t place) const {
    const GpuDevice& device = devices_[place];
    return {.id = device.id(),
            .label = device.is_slice ? device.uuid : std::to_string(device.index),
            .device = place,
            .is_slice = device.is_slice};
  }

  GpuPool whole_machine() const {
    GpuPool pool;
    for (size_t place = 0; place < devices_.size(); ++place) pool.cards.push_back(card_of(place));
    if (pool.cards.empty()) {
      pool.why_empty = has_driver() ? "NVIDIA's driver finds no usable GPU" : driver_problem_;
    }
    return pool;
  }

  // Those of `cards` that `entry` could mean. The index of a card in MIG mode means its slices.
  std::vector<PoolCard> matches(std::string_view entry, std::vector<PoolCard> cards) const {
    const auto index = as_index(entry);
    std::erase_if(cards, [&](const PoolCard& card) {
      if (!index)
        return !abbreviates(entry, card.id) && (card.device || !abbreviates(card.id, entry));
      return card.device ? devices_[*card.device].index != *index : card.id != index_id(*index);
    });
    return cards;
  }

  // By default CUDA puts the fastest card first, and goes by PCI address only among equals.
  bool are_indices_certain() const {
    if (wishes_.order == "PCI_BUS_ID") return true;
    const auto differ = [](const GpuDevice& a, const GpuDevice& b) {
      return a.index != b.index && a.name != b.name;
    };
    return std::ranges::adjacent_find(devices_, differ) == devices_.end();
  }

  // Whether CUDA may know a UUID that no device has: that of a card in MIG mode, the older name of
  // a slice, or one that the driver does not tell.
  bool may_be_unlisted(std::string_view entry) const {
    const bool names_card = entry.starts_with("GPU-");
    return std::ranges::any_of(devices_, [&](const GpuDevice& device) {
      if (device.is_slice) return names_card || entry.starts_with("MIG-GPU-");
      return names_card && device.uuid.empty();
    });
  }

  // What CUDA makes of an entry of CUDA_VISIBLE_DEVICES. Nothing if it is invalid.
  std::optional<PoolCard> resolve(std::string_view entry) const {
    const bool is_index = as_index(entry).has_value();
    if (!is_index && !is_uuid(entry)) return std::nullopt;
    if (!has_driver()) return unread_card(entry);

    const std::vector<PoolCard> found = matches(entry, whole_machine().cards);
    if (found.empty() && may_be_unlisted(entry)) return unread_card(entry);
    if (found.empty() || (!is_index && found.size() > 1)) return std::nullopt;
    if (is_index && !are_indices_certain()) return unread_card(entry);
    PoolCard card = found.front();  // Of a card in MIG mode, CUDA takes the first slice.
    card.label = entry;
    return card;
  }

  GpuPool inherit(std::string_view list) const {
    GpuPool pool;
    if (trim(list).empty()) {
      pool.why_empty = "CUDA_VISIBLE_DEVICES is empty, which hides every GPU";
      return pool;
    }
    for (const std::string_view field : split(list, ',')) {
      const std::optional<PoolCard> card = resolve(trim(field));
      if (card && !contains(pool.cards, *card)) {
        pool.cards.push_back(*card);
        continue;
      }
      const std::string why =
          fmt::format("CUDA_VISIBLE_DEVICES={} ends at '{}', which {}", printable(list),
                      printable(field), card ? "repeats a GPU" : "does not name one GPU");
      if (pool.cards.empty()) {
        pool.why_empty = why;
      } else {
        pool.notes.push_back(why);
      }
      break;
    }
    return pool;
  }

  std::vector<PoolCard> select(std::string_view list, const GpuPool& pool) const {
    std::vector<PoolCard> chosen;
    for (const std::string_view field : split(list, ',')) {
      const std::string_view entry = trim(field);
      for (const PoolCard& card : select_entry(entry, pool)) {
        if (contains(chosen, card)) {
          throw UsageError(fmt::format("--devices: '{}' repeats a GPU", entry),
                           "name each GPU once; tasks share one by asking for a part, as in "
                           "'gpus: 0.5'");
        }
        chosen.push_back(card);
      }
    }
    return chosen;
  }

  std::vector<PoolCard> select_entry(std::string_view entry, const GpuPool& pool) const {
    if (!as_index(entry) && !is_uuid(entry)) {
      throw UsageError(
          fmt::format("--devices: '{}' is not a GPU's number or UUID", printable(entry)),
          "write a list such as 0,2 or GPU-8932f937");
    }
    if (!has_driver() && !wishes_.visible) return {unread_card(entry)};

    std::vector<PoolCard> found = matches(entry, pool.cards);
    if (found.empty()) throw not_in(pool, entry);
    if (found.size() > 1 && is_uuid(entry)) {
      throw UsageError(fmt::format("--devices: '{}' fits more than one GPU", entry),
                       "give more of the UUID; 'muster gpus' lists the cards");
    }
    return found;
  }

  UsageError not_in(const GpuPool& pool, std::string_view entry) const {
    const std::string choices =
        pool.cards.empty() ? pool.why_empty : "choose among " + labels_of(pool.cards);
    if (!wishes_.visible) {
      return UsageError(fmt::format("--devices: there is no GPU '{}'", entry), choices);
    }
    return UsageError(fmt::format("--devices: GPU '{}' is not in CUDA_VISIBLE_DEVICES={}", entry,
                                  printable(*wishes_.visible)),
                      choices + "; unset the variable only if the other GPUs are yours to use");
  }

  void note_unread_cards(GpuPool& pool) const {
    std::vector<PoolCard> unread = pool.cards;
    std::erase_if(unread, [](const PoolCard& card) { return card.device.has_value(); });
    if (unread.empty()) return;

    std::string why = "the driver lists no card under such a name";
    if (!has_driver()) {
      why = driver_problem_;
    } else if (std::ranges::any_of(unread, [](const auto& c) { return !is_uuid(c.label); })) {
      why =
          "the cards here differ, so CUDA_VISIBLE_DEVICES does not tell which are meant unless it "
          "holds UUIDs or CUDA_DEVICE_ORDER is PCI_BUS_ID";
    }
    pool.notes.push_back(fmt::format("{} {}: memory and other processes are unknown, as {}",
                                     unread.size() == 1 ? "GPU" : "GPUs", labels_of(unread), why));
  }

  const std::vector<GpuDevice>& devices_;
  const std::string& driver_problem_;
  const PoolChoice& wishes_;
};

}  // namespace

GpuPool choose_pool(const std::vector<GpuDevice>& devices, const std::string& driver_problem,
                    const PoolChoice& choice) {
  return Chooser(devices, driver_problem, choice).choose();
}

}  // namespace muster
