// Sums on curves. A missing value is null or NaN.

const MOST_LEADERS = 8;

// The mean of up to `reach` neighbours on either side. Near an end it takes fewer on both sides, or
// else a slope would seem to level off there.
function smoothed(values, reach) {
  if (reach < 1) return values;
  return values.map((value, at) => {
    if (value === null) return null;
    const half = Math.min(Math.round(reach), at, values.length - 1 - at);
    let [sum, count] = [0, 0];
    for (let i = at - half; i <= at + half; ++i) {
      if (values[i] !== null) [sum, count] = [sum + values[i], count + 1];
    }
    return sum / count;
  });
}

// The part of `whole` in which the best curves end, if it is so small that they could not be told
// apart otherwise. `curves` are arrays of finite values, of which the last `share` is the end.
// Without a goal, all count as the best. The part also has the `needed` values.
function focusOf(curves, goal, whole, share, needed) {
  const sign = goal === "max" ? -1 : 1;
  const ranked = curves.filter((ys) => ys.length > 2).sort((a, b) => sign * (a.at(-1) - b.at(-1)));
  if (ranked.length < 2) return whole;
  const leaders = goal
    ? ranked.slice(0, Math.max(2, Math.min(ranked.length / 2, MOST_LEADERS)))
    : ranked;
  const [low, high] = extentOf([
    ...needed,
    ...leaders.flatMap((ys) => ys.slice(-Math.ceil(ys.length * share))),
  ]);
  if (low === high || high - low > 0.05 * (whole[1] - whole[0])) return whole;

  // Curves that are all but equal must not fill the chart with their noise.
  const [least, most] = extentOf(leaders.flat());
  const room = Math.max(6 * (high - low), 0.05 * (most - least));
  const top = Math.min(whole[1], Math.max((low + high + room) / 2, whole[0] + room));
  return [top - room, top];
}

// How far (x, y) is from a line through pixels, and the place of the nearest of them.
function nearestOn(xs, ys, x, y) {
  let nearest = { distance: Infinity, at: 0 };
  for (let i = 0; i < xs.length; ++i) {
    const next = Number.isNaN(xs[i + 1] + ys[i + 1]) ? i : i + 1;
    const [dx, dy] = [xs[next] - xs[i], ys[next] - ys[i]];
    const along = ((x - xs[i]) * dx + (y - ys[i]) * dy) / (dx * dx + dy * dy) || 0;
    const share = Math.max(0, Math.min(1, along));
    const distance = Math.sqrt((xs[i] + share * dx - x) ** 2 + (ys[i] + share * dy - y) ** 2);
    if (distance < nearest.distance) nearest = { distance, at: share > 0.5 ? next : i };
  }
  return nearest;
}
