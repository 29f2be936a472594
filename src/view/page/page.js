// Sorts and filters tables, and saves charts. The page can be read without it.
"use strict";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A cell is a number if it starts with one: "0.31 ± 0.02", "+3.1%".
function numberIn(text) {
  if (/^-?inf\b/.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const match = /^±?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:$|[ %])/i.exec(text);
  return match ? Number(match[1]) : NaN;
}

const collator = new Intl.Collator("en", { numeric: true });

// Numbers come before text, and no value last, in either direction.
function sorted(rows, column, sign) {
  const keyed = rows.map((row) => {
    const text = row.texts[column];
    const number = numberIn(text);
    const rank = !Number.isNaN(number) ? 0 : ["", "-", "nan"].includes(text) ? 2 : 1;
    return { row, text, number, rank };
  });
  const within = (a, b) => (a.rank ? collator.compare(a.text, b.text) : a.number - b.number || 0);
  return keyed.sort((a, b) => a.rank - b.rank || sign * within(a, b)).map((key) => key.row);
}

const comparisons = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

// A term is a condition such as loss<0.3, or else text to be found anywhere in the row.
function testFor(term, names) {
  const [, name, operator, value] = /^(.+?)(<=|>=|!=|==|[<>=])(.+)$/.exec(term) ?? [];
  const column = names.indexOf(name);
  if (column < 0) return (texts) => texts.some((text) => text.includes(term));
  const compare = comparisons[operator];
  const number = numberIn(value);
  if (Number.isNaN(number)) return (texts) => compare(texts[column], value);
  return (texts) => compare(numberIn(texts[column]), number);
}

function enliven(table) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const names = headings.map((cell) => cell.textContent.toLowerCase().split(" [")[0]);
  const original = [...body.rows].map((node) => ({
    node,
    texts: [...node.cells].map((cell) => cell.textContent.toLowerCase()),
  }));
  const firstLimit = original.filter((row) => !row.node.hidden).length;
  let rows = original;
  let limit = firstLimit;

  const filter = element("input", { type: "search", placeholder: "Filter: any text, or column<0.5" });
  filter.setAttribute("aria-label", `Filter ${table.getAttribute("aria-label")}`);
  const count = element("output");
  const more = element("button", { type: "button", textContent: "Show more" });
  const above = element("div", { className: "tools" });
  const below = element("div", { className: "tools" });
  above.append(filter, count);
  below.append(more);
  if (original.length > 4) table.parentNode.before(above);
  table.parentNode.after(below);

  function show() {
    const terms = filter.value.toLowerCase().replace(/\s*(<=|>=|!=|==|[<>=])\s*/g, "$1").split(/\s+/);
    const tests = terms.filter(Boolean).map((term) => testFor(term, names));
    const matches = rows.filter((row) => tests.every((test) => test(row.texts)));
    const shown = document.createDocumentFragment();
    for (const row of matches.slice(0, limit)) shown.append(Object.assign(row.node, { hidden: false }));
    body.replaceChildren(shown);
    count.textContent = `${matches.length}${tests.length ? ` of ${rows.length}` : ""} rows`;
    below.hidden = matches.length <= limit;
  }

  filter.addEventListener("input", () => {
    limit = firstLimit;
    show();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button", textContent: heading.textContent });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const descends = heading.getAttribute("aria-sort") === "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      rows = sorted(original, column, descends ? -1 : 1);
      show();
    });
  });
  show();
}

// The page's style is left behind, so the file is black on white in any theme.
function offerSaving(figure) {
  const button = element("button", { type: "button", textContent: "Save SVG" });
  figure.querySelector("figcaption").append(button);
  button.addEventListener("click", () => {
    const text = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    element("a", { href, download: figure.dataset.file }).click();
  });
}

document.querySelectorAll("table").forEach(enliven);
document.querySelectorAll("figure").forEach(offerSaving);
