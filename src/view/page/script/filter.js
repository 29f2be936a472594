// Words and conditions that choose rows and curves.

// A cell is a number if it starts with one: "0.31 ± 0.02", "+3.1%".
function numberIn(text) {
  if (/^-?inf\b/.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const match = /^±?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:$|[ %])/i.exec(text);
  return match ? Number(match[1]) : NaN;
}

const CONDITION = /^(.+?)(<=|>=|!=|==|[<>=])(.+)$/;
const comparisons = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
};

// A term is a condition such as loss<0.3, or else text to be found in any field.
function testFor(term) {
  const [, name, operator, value] = CONDITION.exec(term) ?? [];
  const number = numberIn(value ?? "");
  return (fields) => {
    if (!fields.has(name)) return [...fields.values()].some((text) => text.includes(term));
    const text = fields.get(name);
    const compare = comparisons[operator];
    return Number.isNaN(number) ? compare(text, value) : compare(numberIn(text), number);
  };
}

// Any number of inputs can show one filter. Its "change" event tells of each new text.
class Filter extends EventTarget {
  #text = "";
  #terms = [];
  #tests = [];

  get isSet() {
    return this.#tests.length > 0;
  }

  // `fields` maps names to texts, all in lower case.
  passes(fields) {
    return this.#tests.every((test) => test(fields));
  }

  // Words on a condition whose name none of `all` has, for when nothing passes.
  doubt(all) {
    const names = this.#terms.map((term) => CONDITION.exec(term)?.[1]);
    const unknown = names.find((name) => name && !all.some((fields) => fields.has(name)));
    return unknown ? `; there is no column '${unknown}'` : "";
  }

  input(label) {
    const input = element("input", {
      type: "search",
      placeholder: "Filter: any text, or column<0.5",
      value: this.#text,
      oninput: () => this.#take(input.value),
    });
    input.setAttribute("aria-label", `Filter ${label}`);
    this.addEventListener("change", () => {
      if (input.value !== this.#text) input.value = this.#text;
    });
    return input;
  }

  #take(text) {
    this.#text = text;
    const terms = text
      .toLowerCase()
      .replace(/\s*(<=|>=|!=|==|[<>=])\s*/g, "$1")
      .split(/\s+/);
    this.#terms = terms.filter(Boolean);
    this.#tests = this.#terms.map(testFor);
    this.dispatchEvent(new Event("change"));
  }
}

const taskFilter = new Filter(); // Of the curves and the tables of tasks.
