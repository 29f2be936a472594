// Draws curves as an SVG that stands alone, like those of view/charts.

const INK = "#1f2328";
const LINE_HEIGHT = 17;
const MOST_BANDS = 12;

const label = (x, y, text, anchor = "start", more = {}) =>
  shape("text", { x, y, dy: 4, "text-anchor": anchor, ...more }, text);

const tenths = (pixel) => Math.round(pixel * 10) / 10;

// The line breaks where a value is missing. A value without neighbours is a dot.
function pathThrough(xs, ys) {
  let path = "";
  let isDown = false;
  xs.forEach((x, i) => {
    const wasDown = isDown;
    isDown = !Number.isNaN(x + ys[i]);
    const place = `${tenths(x)} ${tenths(ys[i])}`;
    if (isDown) path += wasDown ? `L${place}` : `M${place}h0`;
  });
  return path;
}

// A line has `task`, `curve`, `colour`, `result`, `isBest` and `isDashed`. `values` are its smoothed y.
class Plot {
  // `options` has `width`, `height`, `x` and `y` (each with `title`, `isLog`, and a `range` if it is
  // zoomed), `goal`, `isFocused`, `title` and `legend`.
  constructor(lines, options) {
    Object.assign(this, { lines, options });
    const { width, height, title } = options;
    this.svg = shape(
      "svg",
      {
        width,
        height,
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": title,
        fill: INK,
      },
      shape("rect", { class: "paper", width, height, fill: "#fff" }),
    );
    this.svg.setAttribute("font-family", "Helvetica, Arial, sans-serif");
    this.svg.setAttribute("font-size", 12);
    this.top = this.#drawLegend() + 10;
    this.bottom = height - 2 * LINE_HEIGHT - 8;
    this.right = width - 10;
    this.#chooseScales();
    this.#drawAxes();
    this.#drawLines();
  }

  // The range from the lowest to the highest value, or the values themselves beneath a smoothed line.
  bandOf(line) {
    const { x, low, high, y } = line.curve;
    const pixels = (values) => values.map((value) => this.y.pixel(stretched(value, this.y.isLog)));
    if (!low) {
      const d = line.values === y ? "" : pathThrough(line.xs, pixels(y));
      return shape("path", { d, fill: "none", stroke: line.colour, "stroke-opacity": 0.22 });
    }
    const ys = [...pixels(high), ...pixels(low).reverse()];
    const xs = [...line.xs, ...x.map((_, i) => line.xs.at(-1 - i))];
    const points = xs.map((across, i) => [across, ys[i]]).filter(([a, b]) => !Number.isNaN(a + b));
    const text = points.map((point) => point.map(tenths)).join(" ");
    return shape("polygon", { points: text, fill: line.colour, "fill-opacity": 0.14 });
  }

  strokeOf(line, width, opacity = 1) {
    const dashes = line.isDashed ? { "stroke-dasharray": `${2 * width + 2} ${width + 3}` } : {};
    const look = { stroke: line.colour, "stroke-width": width, "stroke-opacity": opacity };
    return shape("path", { d: line.path, ...look, ...dashes });
  }

  // With a rim, which lifts it off the others.
  boldStrokeOf(line) {
    const rim = shape("path", { d: line.path, class: "edge", stroke: "#fff", "stroke-width": 6 });
    return [rim, this.strokeOf(line, 3)];
  }

  // What is put into it is cut off at the axes.
  area(...children) {
    const [x, y] = [this.left, this.top - 3];
    const [width, height] = [this.right - x + 6, this.bottom - y];
    const strokes = {
      class: "area",
      fill: "none",
      "stroke-linejoin": "round",
      "stroke-linecap": "round",
    };
    const viewBox = `${x} ${y} ${width} ${height}`;
    return shape("svg", { x, y, width, height, viewBox, ...strokes }, ...children);
  }

  // Gives the y at which it ends.
  #drawLegend() {
    const { legend, width } = this.options;
    let [x, y] = [4, LINE_HEIGHT / 2];
    for (const { text, colours = [], weight = 2, isDashed } of legend) {
      const piece = colours.length > 1 ? 5 : 16;
      const symbol = colours.length ? colours.length * piece + 5 : 0;
      const shown = fitted(text, width - symbol - 8);
      if (x > 4 && x + symbol + widthOf(shown) > width - 4) [x, y] = [4, y + LINE_HEIGHT];
      colours.forEach((stroke, i) => {
        const look = {
          "stroke-width": colours.length > 1 ? 8 : weight,
          "stroke-dasharray": isDashed ? "4 2" : "none",
        };
        this.svg.append(shape("path", { d: `M${x + i * piece} ${y}h${piece}`, stroke, ...look }));
      });
      this.svg.append(label(x + symbol, y, shown));
      x += symbol + widthOf(shown) + (colours.length ? 12 : 4);
    }
    return legend.length ? y + LINE_HEIGHT / 2 : 0;
  }

  #chooseScales() {
    const { x, y, goal, isFocused } = this.options;
    const across = this.lines.map((line) => line.curve.x.map((value) => stretched(value, x.isLog)));
    const [from, to] = x.range ?? extentOf(across.flatMap(extentOf).filter(Number.isFinite));
    const inView = this.lines.map((line, i) =>
      line.values
        .map((value) => stretched(value, y.isLog))
        .filter(
          (value, at) => across[i][at] >= from && across[i][at] <= to && !Number.isNaN(value),
        ),
    );
    const banded = this.lines.filter((line) => this.#hasBand(line) && line.values === line.curve.y);
    const spikes = banded.flatMap(({ curve }) =>
      [curve.low ?? [], curve.high ?? []].flatMap((values) =>
        values.filter(
          (_, at) =>
            stretched(curve.x[at], x.isLog) >= from && stretched(curve.x[at], x.isLog) <= to,
        ),
      ),
    );
    const ends = [
      ...inView.flatMap(extentOf),
      ...extentOf(spikes.map((value) => stretched(value, y.isLog))),
    ];
    const whole = y.range ?? extentOf(ends.filter(Number.isFinite));
    // The best need not end best, as where its lowest value counts.
    const needed = this.lines
      .flatMap((line, i) =>
        line.isBest ? [inView[i].at(-1), stretched(line.result, y.isLog)] : [],
      )
      .filter((value) => value >= whole[0] && value <= whole[1]);
    const focus = y.range ? whole : focusOf(inView, goal, whole, x.range ? 1 : 0.1, needed);
    this.canFocus = focus !== whole;
    const margin = y.range ? 0 : 6;
    this.y = new Scale(isFocused ? focus : whole, y.isLog, this.bottom - margin, this.top);
    this.yTicks = this.y.ticks(36);
    this.left = LINE_HEIGHT + 12 + Math.max(20, ...this.yTicks.map((tick) => widthOf(tick.text)));
    this.x = new Scale([from, to], x.isLog, this.left, this.right);
    this.lines.forEach((line, i) => {
      line.xs = across[i].map((value) => this.x.pixel(value));
      line.ys = line.values.map((value) => this.y.pixel(stretched(value, y.isLog)));
      line.path = pathThrough(line.xs, line.ys);
      // What is cut off can still be pointed at, along the edge.
      line.end = line.xs.findLastIndex(
        (pixel, at) => pixel <= this.right + 1 && !Number.isNaN(line.ys[at]),
      );
      line.endsOutside = line.ys[line.end] < this.top - 1 || line.ys[line.end] > this.bottom;
      line.ys = line.ys.map((pixel) => Math.max(this.top, Math.min(this.bottom, pixel)));
    });
  }

  #hasBand(line) {
    return line.isBest || this.lines.length <= MOST_BANDS;
  }

  #drawAxes() {
    const { svg, left, right, top, bottom, options } = this;
    let [grid, rules] = ["", `M${left} ${top}V${bottom}H${right}`];
    const taken = [];
    for (const { pixel, text } of this.yTicks) {
      if (taken.some((other) => Math.abs(other - pixel) < LINE_HEIGHT - 1)) continue;
      taken.push(pixel);
      grid += `M${left} ${pixel}H${right}`;
      rules += `M${left} ${pixel}h-4`;
      svg.append(label(left - 7, pixel, text, "end", { class: "y" }));
    }
    let free = 0;
    for (const { pixel, text } of this.x.ticks(80)) {
      const half = widthOf(text) / 2;
      if (pixel - half < free || pixel + half > options.width) continue;
      free = pixel + half + 8;
      rules += `M${pixel} ${bottom}v4`;
      svg.append(label(pixel, bottom + 15, text, "middle", { class: "x" }));
    }
    const turn = { transform: `translate(10 ${(top + bottom) / 2}) rotate(-90)` };
    svg.append(
      shape("path", { class: "grid", d: grid, stroke: "#e9ebee" }),
      shape("path", { class: "ink", d: rules, stroke: INK, fill: "none" }),
      label(0, 0, fitted(options.y.title, bottom - top), "middle", turn),
      label((left + right) / 2, bottom + 33, fitted(options.x.title, right - left), "middle"),
    );
  }

  #drawLines() {
    const count = this.lines.length;
    const hasBest = this.lines.some((line) => line.isBest);
    const opacity = count > 200 ? 0.3 : count > 30 ? 0.5 : hasBest ? 0.75 : 1;
    const area = this.area(
      ...this.lines.filter((line) => this.#hasBand(line)).map((line) => this.bandOf(line)),
    );
    // The most interesting are drawn last, on top.
    for (const line of [...this.lines].reverse().sort((a, b) => a.isBest - b.isBest)) {
      const strokes = line.isBest
        ? this.boldStrokeOf(line)
        : [this.strokeOf(line, count > 30 ? 1 : 1.4, opacity)];
      Object.assign(strokes.at(-1).dataset, { task: line.task.id, run: line.task.run.name });
      if (line.isBest) strokes.at(-1).classList.add("best");
      area.append(...strokes);
      area.append(...this.#endMarkOf(line));
    }
    this.svg.append(area);
  }

  #endMarkOf(line) {
    const [x, y] = [line.xs[line.end], line.ys[line.end]];
    if (line.end >= 0 && line.curve.y.at(-1) === null && line.curve.y[line.end + 1] === null) {
      const d = `M${x} ${y}m-4-4 8 8m0-8-8 8`;
      return [shape("path", { d, class: "diverged", stroke: line.colour, "stroke-width": 2 })];
    }
    if (!line.endsOutside || this.options.y.range) return [];
    const d = `M${x} ${y}l-4.5 ${y === this.top ? 8 : -8}h9z`;
    return [shape("path", { d, class: "outside", fill: line.colour })];
  }
}
