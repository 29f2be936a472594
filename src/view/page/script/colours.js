// Colours for tasks, and their legend.

// Okabe and Ito's, as in the other charts.
const PALETTE = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#777777",
  "#f0e442",
];
const GREY = "#8a8f98";
// From purple over teal to gold, rising in lightness, and visible on white and on black.
const RAMP = [
  [120, 60, 170],
  [50, 115, 190],
  [20, 165, 150],
  [130, 190, 60],
  [235, 185, 20],
];
const STATE_COLOURS = {
  done: PALETTE[2],
  running: PALETTE[4],
  failed: PALETTE[5],
  stopped: PALETTE[3],
};

function rampAt(share) {
  const place = Math.min(share, 0.999) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((part, i) => Math.round(part + (place % 1) * (to[i] - part)))})`;
}

// `by` is "task", "state", "run" or "param NAME". Gives `of(task)`, and for the legend a `title` and
// `entries` with `text` and `colours`. A colour does not depend on the filter.
function colouring(by, tasks) {
  if (by === "task") return { of: (task) => PALETTE[(task.id - 1) % 7], entries: [] };
  const title = by.replace(/^param /, "");
  const textOf = (task) =>
    by === "state" ? task.state : by === "run" ? task.run.name : (task.params[title] ?? "-");
  const runs = [...new Set(tasks.map((task) => task.run))];
  const choices = by.startsWith("param ") ? runs.flatMap((run) => run.choices[title] ?? []) : [];
  const texts = [...new Set([...choices, ...tasks.map(textOf)])];

  const numbers = texts.map(Number).filter(Number.isFinite);
  if (numbers.length > PALETTE.length) {
    const isLog = suitsLog(numbers, 8);
    const [low, high] = extentOf(numbers);
    const place = (number) => stretched(number, isLog) - stretched(low, isLog);
    const colours = Array.from({ length: 12 }, (_, i) => rampAt(i / 11));
    const text = `${numberText(low, 3)} to ${numberText(high, 3)}${isLog ? ", by factors" : ""}`;
    const of = (task) => {
      const share = place(Number(textOf(task))) / place(high);
      return Number.isFinite(share) ? rampAt(share) : GREY;
    };
    return { title, of, entries: [{ text, colours }] };
  }

  const colourAt = (text, i) =>
    by === "state" ? (STATE_COLOURS[text] ?? GREY) : PALETTE[i % PALETTE.length];
  const colours = new Map(texts.map((text, i) => [text, colourAt(text, i)]));
  const entries = [...colours].map(([text, colour]) => ({ text, colours: [colour] }));
  return {
    title,
    of: (task) => colours.get(textOf(task)),
    entries:
      texts.length > PALETTE.length
        ? [{ text: "many values; colours repeat", colours: [] }]
        : entries,
  };
}
