// The mouse and the keys on a chart: naming a curve, opening its task, and zooming.

const REACH = 14; // Pixels, within which a curve is pointed at.
const LEAST_DRAG = 8;

class Pointer {
  #chart;
  #frame;
  #plot;
  #names;
  #line; // The one that is pointed at.
  #place; // Of the mouse, while it is over the chart.
  #anchor; // Where a drag began.
  #marks = shape("svg", { class: "marks", "aria-hidden": true });
  #tip = element("div", { className: "tip", role: "status", hidden: true });

  constructor(chart, frame) {
    this.#chart = chart;
    this.#frame = frame;
    frame.append(shape("svg", {}), this.#marks, this.#tip);
    frame.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.#anchor = this.#place = this.#placeOf(event);
      frame.setPointerCapture(event.pointerId);
    };
    frame.onpointermove = (event) => {
      this.#place = this.#placeOf(event);
      this.#follow();
    };
    frame.onpointerup = () => this.#release();
    frame.onpointerleave =
      frame.onpointercancel =
      frame.onblur =
        () => {
          this.#anchor = this.#place = null;
          this.highlight();
        };
    frame.ondblclick = () => chart.zoomTo(null);
    frame.onkeydown = (event) => this.#press(event);
  }

  // `names` are the parameters by which tasks are told apart.
  attach(plot, names) {
    [this.#plot, this.#names] = [plot, names];
    this.#frame.firstChild.replaceWith(plot.svg);
    this.#marks.setAttribute("viewBox", plot.svg.getAttribute("viewBox"));
    if (this.#place) return this.#follow();
    const line = plot.lines.find((one) => one.task.key === this.#line?.task.key);
    this.highlight(line, this.#tip.hidden ? undefined : line?.end);
  }

  // With `at`, also tells of the value at that place.
  highlight(line, at) {
    this.#line = line;
    this.#tip.hidden = !(at >= 0);
    this.#frame.classList.toggle("pointing", Boolean(line));
    if (!line) return this.#marks.replaceChildren();
    const area = this.#plot.area(this.#plot.bandOf(line), ...this.#plot.boldStrokeOf(line));
    this.#marks.replaceChildren(area);
    if (this.#tip.hidden) return;
    const [cx, cy] = [line.xs[at], line.ys[at]];
    area.append(shape("circle", { cx, cy, r: 4.5, fill: line.colour }));

    const { x, y, low, high, axis } = line.curve;
    const isOne = !low || low[at] === high[at];
    const spread = isOne ? "" : `, the mean of ${numberText(low[at])} to ${numberText(high[at])}`;
    this.#tip.replaceChildren(
      element("b", {}, labelOf(line.task, this.#names)),
      `${numberText(y[at], 9)}${spread} ${isOne ? "at" : "around"} ${axis} ${numberText(x[at], 12)}`,
      element("span", { className: "dim" }, stateOf(line.task)),
    );
    const room = this.#frame.clientWidth - this.#tip.offsetWidth;
    const top = cy > this.#tip.offsetHeight + 20 ? cy - this.#tip.offsetHeight - 14 : cy + 14;
    this.#tip.style.translate = `${Math.max(0, Math.min(room, cx - this.#tip.offsetWidth / 2))}px ${top}px`;
  }

  #placeOf(event) {
    const { left, top } = this.#frame.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  // The corners of the drag, if there is one. A level drag takes the whole height.
  #box() {
    if (!this.#anchor || Math.abs(this.#anchor[0] - this.#place[0]) < LEAST_DRAG) return null;
    const { left, right, top, bottom } = this.#plot;
    const ends = (axis, low, high) =>
      extentOf(
        [this.#anchor, this.#place].map((place) => Math.max(low, Math.min(high, place[axis]))),
      );
    const isLevel = Math.abs(this.#anchor[1] - this.#place[1]) < 3 * LEAST_DRAG;
    return {
      xs: ends(0, left, right),
      ys: isLevel ? [top, bottom] : ends(1, top, bottom),
      isLevel,
    };
  }

  #follow() {
    if (!this.#plot) return;
    const box = this.#box();
    if (box) {
      const [[x, right], [y, bottom]] = [box.xs, box.ys];
      this.highlight();
      return this.#marks.append(
        shape("rect", { class: "drag", x, y, width: right - x, height: bottom - y }),
      );
    }
    let nearest = { distance: REACH };
    for (const line of this.#plot.lines) {
      const { distance, at } = nearestOn(line.xs, line.ys, ...this.#place);
      // The best lies on top, so it is what the reader sees there.
      const handicap = line.isBest ? 2 : 0;
      if (distance - handicap < nearest.distance)
        nearest = { distance: distance - handicap, at, line };
    }
    this.highlight(nearest.line, nearest.at);
  }

  #release() {
    if (!this.#anchor || !this.#plot) return;
    const box = this.#box();
    this.#anchor = null;
    this.#follow();
    if (!box) return this.#line && details.open(this.#line.task.run, this.#line.task.id);
    const range = (scale, pixels) => extentOf(pixels.map((pixel) => scale.valueAt(pixel)));
    this.#zoom(range(this.#plot.x, box.xs), box.isLevel ? null : range(this.#plot.y, box.ys));
  }

  #zoom(x, y) {
    const isRange = ([low, high]) => high - low > Math.abs(high) * 1e-10;
    if (isRange(x)) this.#chart.zoomTo({ x, y: y && isRange(y) ? y : null });
  }

  #press(event) {
    if (!this.#plot || event.ctrlKey || event.metaKey || event.altKey) return;
    const { low: from, high: to } = this.#plot.x;
    const span = to - from;
    const step = (by) => {
      const heightOf = (line) => line.ys[line.end];
      const lines = this.#plot.lines.filter((line) => line.end >= 0);
      lines.sort((a, b) => heightOf(a) - heightOf(b));
      const place = lines.indexOf(this.#line);
      const line = lines.at(place < 0 ? Math.min(by, 0) : (place + by) % lines.length);
      this.#place = null;
      this.highlight(line, line?.end);
    };
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      ArrowLeft: () => this.#zoom([from - span / 4, to - span / 4]),
      ArrowRight: () => this.#zoom([from + span / 4, to + span / 4]),
      "+": () => this.#zoom([from + span / 2, to]),
      "-": () => this.#zoom([from - span, to]),
      0: () => this.#chart.zoomTo(null),
      Enter: () => this.#line && details.open(this.#line.task.run, this.#line.task.id),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
