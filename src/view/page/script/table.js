// Sorts and filters a table, and shows more of it on request.

const FIRST_ROWS = 20;
const collator = new Intl.Collator("en", { numeric: true });

// Numbers come before text, and no value last, in either direction.
function sortedBy(items, textOf, sign = 1) {
  const keyed = items.map((item) => {
    const text = textOf(item);
    const number = numberIn(text);
    const rank = !Number.isNaN(number) ? 0 : ["", "-", "nan"].includes(text) ? 2 : 1;
    return { item, text, number, rank };
  });
  const within = (a, b) => (a.rank ? collator.compare(a.text, b.text) : a.number - b.number || 0);
  return keyed.sort((a, b) => a.rank - b.rank || sign * within(a, b)).map((key) => key.item);
}

class Table {
  #table;
  #filter;
  #headings = [];
  #rows = [];
  #sort = { column: -1, sign: 1 };
  #limit = FIRST_ROWS;
  #count = element("output");
  #above;
  #below;

  constructor(table) {
    this.#table = table;
    this.#filter = table.querySelector("[data-task]") ? taskFilter : new Filter();
    const tools = (...children) => added(element("div", { className: "tools" }, ...children));
    this.#above = tools(this.#filter.input(table.getAttribute("aria-label")), this.#count);
    this.#below = tools(button("Show more", () => this.#show(this.#limit * 4)));
    table.parentNode.before(this.#above);
    table.parentNode.after(this.#below);
    this.#filter.addEventListener("change", () => this.#show(FIRST_ROWS));
    table.takeOver = (fresh) => this.#take(fresh);
    this.#take(table);
  }

  // Keeps the order, the filter and the nodes of the rows that are still there.
  #take(fresh) {
    this.#takeHeadings([...fresh.tHead.rows[0].cells]);
    const names = this.#headings.map((text) => text.toLowerCase().split(" [")[0]);
    const hasIds = "ids" in fresh.dataset;
    const known = new Map(this.#rows.map((row) => [row.key, row.node]));
    this.#rows = [...fresh.tBodies[0].rows].map((node, place) => {
      const id = hasIds ? node.cells[0].textContent : node.dataset.task;
      const key = id ?? place;
      const texts = [...node.cells].map((cell) => cell.textContent.toLowerCase());
      const fields = new Map(names.map((name, column) => [name, texts[column]]));
      if (known.has(key)) morphChildren(known.get(key), node);
      else if (id) linkToTask(node, Number(id));
      if (this.#filter === taskFilter) ownRun.shownFields.set(Number(id), fields);
      return { key, node: known.get(key) ?? node, texts, fields };
    });
    this.#show(this.#limit);
  }

  #takeHeadings(cells) {
    const headings = cells.map((cell) => cell.textContent);
    if (headings.join("\n") === this.#headings.join("\n")) return;
    this.#sort.column = headings.indexOf(this.#headings[this.#sort.column]);
    this.#headings = headings;
    cells.forEach((cell, column) => {
      const sort = () => {
        this.#sort = { column, sign: column === this.#sort.column ? -this.#sort.sign : 1 };
        this.#show(this.#limit);
      };
      cell.replaceChildren(button(headings[column], sort));
    });
    this.#table.tHead.rows[0].replaceChildren(...cells);
  }

  #show(limit) {
    this.#limit = limit;
    const { column, sign } = this.#sort;
    for (const cell of this.#table.tHead.rows[0].cells) {
      cell.ariaSort = cell.cellIndex !== column ? null : sign > 0 ? "ascending" : "descending";
    }
    const isShared = this.#filter === taskFilter;
    const fieldsOf = (row) => (isShared ? ownRun.fieldsOf(Number(row.key)) : row.fields);
    let rows = this.#rows;
    if (this.#filter.isSet) rows = rows.filter((row) => this.#filter.passes(fieldsOf(row)));
    if (column >= 0) rows = sortedBy(rows, (row) => row.texts[column], sign);
    const shown = rows.slice(0, limit).map((row) => Object.assign(row.node, { hidden: false }));
    arrange(this.#table.tBodies[0], shown);
    const of = this.#filter.isSet ? ` of ${this.#rows.length}` : "";
    const doubt = rows.length ? "" : this.#filter.doubt(this.#rows.map(fieldsOf));
    this.#count.textContent = `${rows.length}${of} rows${doubt}`;
    this.#above.hidden = this.#rows.length <= (isShared ? 4 : 10) && !this.#filter.isSet;
    this.#below.hidden = rows.length <= limit;
  }
}
