// The section of curves: its charts, and the controls that they share.

const FIRST_CHARTS = 6;
const MOST_CURVES = 1000; // Of each run, in a chart.
const DRAW_REST_PER_COST = 5;

// Keeps the choice if it is still on offer. `options` are pairs of a value and its text.
function offerOptions(select, options) {
  const signature = JSON.stringify(options);
  if (select.signature === signature) return;
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, text]) => element("option", { value }, text)));
  select.signature = signature;
  if (options.some(([value]) => value === chosen)) select.value = chosen;
}

class Curves {
  #charts = new Map(); // By step and key.
  #others = []; // The runs that are laid over this one.
  #loader = new CurveLoader();
  #seen;
  #nextDraw = 0;
  #smoothing = element("input", { type: "range", min: 0, max: 1, step: 0.05, value: 0 });
  #colour = element("select");
  #over = element("select");
  #count = element("output");
  #choices = element("details", { className: "choices" }, element("summary", {}, "Choose metrics"));
  #gallery = element("div", { className: "gallery" });

  constructor() {
    const labelled = (text, control) => element("label", {}, text, control);
    const controls = [
      labelled("Smooth", this.#smoothing),
      labelled("Colour by", this.#colour),
      labelled("Lay over", this.#over),
    ];
    const tools = element(
      "div",
      { className: "tools" },
      taskFilter.input("curves"),
      ...controls,
      this.#count,
    );
    const hint = "Drag to zoom, and click a curve for its task. Keys: ↑ ↓ Enter, + − ← → 0.";
    this.node = added(
      element(
        "div",
        {},
        tools,
        this.#gallery,
        this.#choices,
        element("p", { className: "dim hint" }, hint),
      ),
    );
    this.#smoothing.oninput = this.#colour.onchange = () => this.#draw();
    this.#over.onchange = () => this.update().catch(complain);
    taskFilter.addEventListener("change", () => this.#refresh());
  }

  // Call when the runs' tasks or charts may have changed.
  async update() {
    const place = document.querySelector(".curves");
    if (!place) return;
    if (this.node.parentNode !== place) place.append(this.node);
    for (const spec of ownRun.charts) this.#chartFor(spec).spec = spec;
    this.#loader.renew();
    const { own, runs } = offer();
    const offered = runs.filter((run) => run.key !== own).map((run) => [run.key, run.name]);
    offerOptions(this.#over, [["", "no other run"], ...offered]);
    this.#over.parentNode.hidden = offered.length === 0;
    const key = this.#over.value;
    const other = key && (await ask("data", [["run", key]]));
    if (key !== this.#over.value) return;

    // A thousand curves take long to draw, so they are left alone unless something has changed.
    const seen = `${embedded.dataset.version} ${key} ${other}`;
    if (seen === this.#seen) return this.#load();
    this.#seen = seen;
    const name = this.#over.selectedOptions[0].text;
    this.#others = key
      ? [new Run(key, { ...JSON.parse(other)[0], name })]
      : embeddedRuns()
          .slice(1)
          .map((data, i) => new Run(String(i + 1), data));
    this.#refresh();
  }

  // As it is now, or as it was last known.
  latest(run) {
    return this.#others.find((other) => other.key === run.key) ?? run;
  }

  highlight(task) {
    for (const chart of this.#shown()) chart.highlight(task);
  }

  #chartFor(spec) {
    const key = `${spec.step}\n${spec.key}`;
    if (!this.#charts.has(key)) {
      const chart = new Chart(spec, () => this.#load());
      const checked = this.#charts.size < FIRST_CHARTS;
      chart.box = element("input", { type: "checkbox", checked, onchange: () => this.#refresh() });
      this.#choices.append(element("label", {}, chart.box, spec.title));
      this.#charts.set(key, chart);
    }
    return this.#charts.get(key);
  }

  #shown() {
    return [...this.#charts.values()].filter(
      (chart) => chart.box.checked && ownRun.charts.includes(chart.spec),
    );
  }

  // Of each run, before the filter.
  #tasksOf({ spec }) {
    const inStep = (run, step) => run.tasks.filter((task) => task.step === step);
    return [
      inStep(ownRun, spec.step),
      ...this.#others.map((run) => inStep(run, run.stepLike(spec))),
    ];
  }

  #refresh() {
    const charts = this.#shown();
    const runs = [ownRun, ...this.#others];
    const passes = (task) => !taskFilter.isSet || taskFilter.passes(task.run.fieldsOf(task.id));
    const passing = new Set(runs.flatMap((run) => run.tasks.filter(passes)));
    for (const chart of charts) {
      const choose = (tasks) => tasks.filter((task) => passing.has(task)).slice(0, MOST_CURVES);
      chart.tasks = this.#tasksOf(chart).flatMap(choose);
    }
    arrange(
      this.#gallery,
      charts.map((chart) => chart.figure),
    );
    this.#choices.hidden = this.#charts.size < 3;
    this.#choices.firstChild.textContent = `Metrics: ${charts.length} of ${ownRun.charts.length} are shown`;

    const all = new Set(charts.flatMap((chart) => this.#tasksOf(chart).flat()));
    const drawn = new Set(charts.flatMap((chart) => chart.tasks)).size;
    const unlisted = runs.reduce((sum, run) => sum + run.unlisted, 0);
    const some = drawn < all.size ? `${drawn.toLocaleString("en")} of ` : "";
    const more = unlisted ? `; the page has no room for ${unlisted.toLocaleString("en")} more` : "";
    const doubt = drawn ? "" : taskFilter.doubt([...all].map((task) => task.run.fieldsOf(task.id)));
    this.#count.textContent = `${some}${counted(all.size, "task")}${doubt || more}`;
    const params = variedIn([...all]).map((name) => [`param ${name}`, name]);
    const own = ["task", "state", ...(this.#others.length ? ["run"] : [])].map((name) => [
      name,
      name,
    ]);
    offerOptions(this.#colour, [["", "the first parameter"], ...params, ...own]);
    this.#draw();
    this.#load();
  }

  #draw() {
    const began = performance.now();
    for (const chart of this.#shown()) {
      const tasks = this.#tasksOf(chart).flat();
      const { by, axes } = chart.spec;
      const usual = by ?? axes[0];
      const colours = colouring(this.#colour.value || (usual ? `param ${usual}` : "task"), tasks);
      const lacking = this.#others.filter((run) => !run.stepLike(chart.spec));
      chart.draw({
        colours,
        smoothing: this.#smoothing.valueAsNumber,
        names: variedIn(tasks),
        lacking,
      });
    }
    this.#nextDraw = performance.now() + DRAW_REST_PER_COST * (performance.now() - began);
  }

  async #load() {
    if (this.#loader.isBusy) return;
    let isBehind = false;
    const onMore = () => {
      this.node.ariaBusy = true;
      isBehind =
        performance.now() < this.#nextDraw &&
        this.#shown().every((chart) => chart.plot?.lines.length);
      if (!isBehind) this.#draw();
    };
    await this.#loader.load(() => this.#shown(), onMore).catch(complain);
    if (isBehind) this.#draw();
    this.node.ariaBusy = false;
  }
}
