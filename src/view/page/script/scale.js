// Where values lie along an axis, and which get a tick.

const stretched = (value, isLog) =>
  value === null || (isLog && value <= 0) ? NaN : isLog ? Math.log10(value) : value;

function extentOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

// Whether positive values spread so widely, and so evenly by factors, that a log axis suits them.
function suitsLog(values, leastRatio) {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const [low, median, high] = [sorted[0], sorted[(sorted.length - 1) >> 1], sorted.at(-1)];
  return (
    sorted.length > 2 && low > 0 && high / low >= leastRatio && median < low + 0.35 * (high - low)
  );
}

function numberText(value, digits = 6) {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  const isPlain = value === 0 || (size >= 1e-4 && size < 1e7);
  return (isPlain ? String(rounded) : rounded.toExponential().replace("+", "")).replace(/^-/, "−");
}

function evenTicks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => rough / power <= factor * 1.2) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.min(Math.floor(high / step + 1e-9) - first + 1, 30) || 0;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

function factorTicks(low, high, count) {
  const stride = Math.ceil((high - low) / count);
  const ticks = [];
  for (let exponent = Math.floor(low); exponent <= high; ++exponent) {
    if (exponent % stride) continue;
    for (const factor of high - low < count / 2.5 ? [1, 2, 5] : [1])
      ticks.push(factor * 10 ** exponent);
  }
  return ticks.filter((tick) => Math.log10(tick) >= low - 1e-9 && Math.log10(tick) <= high + 1e-9);
}

// Runs from the pixel `start` to `end`. Values are as stretched() gives them.
class Scale {
  constructor([low, high], isLog, start, end) {
    if (!(low <= high)) [low, high] = [0, 1];
    const margin = high - low <= Math.abs(high) * 1e-13 ? Math.abs(high) / 10 || 1 : 0;
    Object.assign(this, { isLog, start, end, low: low - margin, high: high + margin });
  }

  pixel(value) {
    const share = (value - this.low) / (this.high - this.low);
    return Math.max(-1e6, Math.min(1e6, this.start + share * (this.end - this.start)));
  }

  valueAt(pixel) {
    return this.low + ((pixel - this.start) / (this.end - this.start)) * (this.high - this.low);
  }

  // Each has `pixel` and `text`.
  ticks(spacing) {
    const { low, high, isLog } = this;
    const count = Math.max(Math.abs(this.end - this.start) / spacing, 2);
    const values = !isLog
      ? evenTicks(low, high, count)
      : high - low < 1
        ? evenTicks(10 ** low, 10 ** high, count)
        : factorTicks(low, high, count);
    return values.map((value) => ({
      pixel: this.pixel(stretched(value, isLog)),
      text: numberText(value, 14),
    }));
  }
}
