// The words around a chart.

const MOST_NAMED = 3; // Parameters of the best task.

function legendOf({ spec, tasks }, lines, bests, { colours, smoothing, names }) {
  const bestEntry = (task) => {
    const isOpen = tasks.some((one) => one.run === task.run && isRunning(one));
    const among = taskFilter.isSet ? " of these" : "";
    const when = isRunning(task) ? " so far" : isOpen ? " finished" : "";
    const value = numberText(task.values[spec.metric], 4);
    const text = `best${among}${when}: ${value} (${labelOf(task, names.length > MOST_NAMED ? [] : names)})`;
    return { text, colours: [colours.of(task)], weight: 4, isDashed: task.run !== ownRun };
  };
  const others = new Set(lines.filter((line) => line.isDashed).map((line) => line.task.run.name));
  const dashes = { text: [...others].join(", "), colours: [GREY], isDashed: true };
  return [
    colours.title && { text: `${colours.title}:` },
    ...colours.entries,
    others.size > 0 && colours.title !== "run" && dashes,
    ...bests.map(bestEntry),
    smoothing > 0 && { text: "(smoothed)" },
  ].filter(Boolean);
}

// Says what is not drawn, or not as it is.
function noteOn({ zoom, plot }, lines, otherAxis, { lacking }) {
  const curves = lines.map((line) => line.curve);
  const outside = zoom?.y ? 0 : lines.filter((line) => line.endsOutside).length;
  const isBelowLog = (value) => plot.y.isLog && value !== null && value <= 0;
  return [
    outside && `${counted(outside, "curve ends", "curves end")} outside the axis, at a triangle.`,
    curves.some(({ low }) => low) && "Neighbouring values are averaged; a band spans them.",
    curves.some(({ y, hasGaps }) => hasGaps || y.includes(null)) &&
      "Some values are nan or inf, and left out.",
    curves.some(({ y }) => y.at(-1) === null) && "A cross marks a curve that ends so.",
    curves.some(({ y }) => y.some(isBelowLog)) && "A log axis leaves out what is not above zero.",
    otherAxis && `Not shown: ${counted(otherAxis, "curve")} with another x axis.`,
    ...lacking.map((run) => `${run.name} has no curves of this name.`),
  ]
    .filter(Boolean)
    .join(" ");
}
