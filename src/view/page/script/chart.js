// One metric's curves: what is drawn, and what the reader has done to it.

const LOG_RATIO = 10;

class Chart {
  tasks = []; // Those to be drawn.
  zoom = null; // `x` and `y`, each a range as stretched() gives it, or null.
  // By a task's key: what the server has given of its curve, whole and for the zoomed range.
  whole = new Map();
  part = new Map();
  mixesStepsAndEpochs = false;
  #isLog = { x: false, y: false };
  #choosesLog; // Until the reader does. It never goes back, so the axis does not flicker.
  #isFocused = true;
  #style;
  #frame = element("div", { className: "plot", tabIndex: 0 });
  #note = element("p");
  #buttons;
  #pointer;
  #onZoom;

  // `spec` is an entry of a run's `charts`.
  constructor(spec, onZoom) {
    this.spec = spec;
    this.#onZoom = onZoom;
    this.#choosesLog = !spec.log;
    if (spec.log) this.#isLog = { x: spec.log.startsWith("x"), y: spec.log.endsWith("y") };
    const flipLog = (axis) => () => {
      this.#isLog[axis] = !this.#isLog[axis];
      this.#choosesLog &&= axis !== "y";
      this.zoomTo(null);
    };
    this.#buttons = {
      reset: button("Zoom out", () => this.zoomTo(null)),
      focus: button("Fit the best", () => {
        this.#isFocused = !this.#isFocused;
        this.draw();
      }),
      x: button("Log x", flipLog("x")),
      y: button("Log y", flipLog("y")),
      wide: button("Wide", () => this.figure.classList.toggle("wide")),
    };
    const title = element("span", {}, spec.title);
    const tools = element("div", { className: "tools" }, ...Object.values(this.#buttons));
    this.figure = element(
      "figure",
      {},
      element("figcaption", {}, title),
      this.#frame,
      tools,
      this.#note,
    );
    this.figure.dataset.file = `${spec.title.replace(/\W+/g, "-").toLowerCase()}-of-tasks.svg`;
    this.figure.firstChild.append(savingButton(this.figure));
    this.#pointer = new Pointer(this, this.#frame);
    new ResizeObserver(() => {
      if (this.#frame.clientWidth !== this.plot?.options.width) this.draw();
    }).observe(this.#frame);
  }

  // The zoomed part of the x axis, in its own units.
  get range() {
    return this.zoom?.x.map((end) => (this.#isLog.x ? 10 ** end : end));
  }

  zoomTo(zoom) {
    this.zoom = zoom;
    this.part = new Map();
    this.draw();
    this.#onZoom();
  }

  highlight(task) {
    this.#pointer.highlight(this.plot?.lines.find((line) => line.task.key === task?.key));
  }

  // `style` has `colours`, `smoothing` from 0 to 1, `names`, the parameters that vary, and the
  // runs that are `lacking` this metric.
  draw(style = this.#style) {
    this.#style = style;
    const width = this.#frame.clientWidth;
    if (!style || !width) return;
    const all = this.tasks
      .map((task) => ({ task, curve: this.#curveOf(task) }))
      .filter((line) => line.curve);
    const axes = all.map((line) => line.curve.axis);
    const usesOf = (name) => axes.filter((one) => one === name).length;
    const [axis = ""] = [...new Set(axes)].sort((a, b) => usesOf(b) - usesOf(a));
    this.mixesStepsAndEpochs = axes.includes("step") && axes.includes("epoch");
    if (axis !== this.plot?.options.x.title) [this.zoom, this.part] = [null, new Map()];
    const lines = all.filter((line) => line.curve.axis === axis);
    if (this.#choosesLog && !this.zoom && this.spec.goal !== "max") {
      this.#isLog.y ||= suitsLog(
        lines.slice(0, 30).flatMap((line) => line.curve.y),
        LOG_RATIO,
      );
    }
    const bests = this.#bestsOf(this.tasks);
    const [from, to] = this.range ?? extentOf(lines.flatMap((line) => extentOf(line.curve.x)));
    for (const line of lines) {
      const { x, y } = line.curve;
      const spacing = Math.abs(x.at(-1) - x[0]) / (x.length - 1);
      line.values = smoothed(y, (0.15 * style.smoothing ** 2 * (to - from)) / spacing || 0);
      line.colour = style.colours.of(line.task);
      line.isBest = bests.includes(line.task);
      line.result = line.task.values[this.spec.metric];
      line.isDashed = line.task.run !== ownRun;
    }
    const isWide = this.figure.classList.contains("wide");
    this.plot = new Plot(lines, {
      width,
      height: isWide ? Math.max(330, Math.min(540, width >> 1)) : 330,
      x: { title: axis, isLog: this.#isLog.x, range: this.zoom?.x },
      y: { title: this.spec.heading, isLog: this.#isLog.y, range: this.zoom?.y },
      goal: this.spec.goal,
      isFocused: this.#isFocused,
      title: `${this.spec.title}, a curve for each task`,
      legend: legendOf(this, lines, bests, style),
    });
    this.#pointer.attach(this.plot, style.names);
    this.#note.textContent = noteOn(this, lines, all.length - lines.length, style);

    const { reset, focus, x, y, wide } = this.#buttons;
    reset.hidden = !this.zoom;
    focus.hidden = !this.plot.canFocus;
    [focus, x, y, wide].forEach((one, i) => {
      one.ariaPressed = [this.#isFocused, this.#isLog.x, this.#isLog.y, isWide][i];
    });
  }

  #curveOf(task) {
    const whole = this.whole.get(task.key);
    const given = (whole?.curve?.low && this.part.get(task.key)) || whole;
    return given ? given.curve : task.curves?.[this.spec.key];
  }

  // For each run, by the value in its table. A task that runs counts only while none has finished.
  #bestsOf(tasks) {
    const { goal, metric } = this.spec;
    if (!goal || tasks.length < 2) return [];
    const rankOf = (task) => (goal === "min" ? 1 : -1) * task.values[metric];
    return [...new Set(tasks.map((task) => task.run))].flatMap((run) => {
      if (run.unread > 0) return [];
      const rivals = tasks.filter(
        (task) => task.run === run && Number.isFinite(task.values[metric]),
      );
      const counts = rivals.some(hasResult) ? hasResult : isRunning;
      return rivals
        .filter(counts)
        .sort((a, b) => rankOf(a) - rankOf(b) || a.id - b.id)
        .slice(0, 1);
    });
  }
}
