// Fetches the curves that charts lack, the most interesting first. A written page has all of its own.

const FIRST_BATCH = 24;
const BATCH = 200;
const MOST_CHARTS_AT_ONCE = 16; // Their names must fit into an address.
const REST_PER_COST = 4;

class CurveLoader {
  isBusy = false;
  #round = 0; // Running tasks are read once in each.
  #nextRound = 0;
  #prefersEpochs = false; // Once some task has had only epochs, as Trainer before its first checkpoint.

  // Begins a round, unless that would keep the server busy for much of the time.
  renew() {
    if (!this.isBusy && performance.now() >= this.#nextRound) ++this.#round;
  }

  // `chartsOf` gives the charts that are shown by now. `onMore` is called after each answer.
  async load(chartsOf, onMore) {
    if (!serving || this.isBusy) return;
    this.isBusy = true;
    const began = performance.now();
    try {
      for (let most = FIRST_BATCH; await this.#loadSome(chartsOf(), most); most = BATCH) onMore();
    } finally {
      this.isBusy = false;
      this.#nextRound = performance.now() + REST_PER_COST * (performance.now() - began);
    }
  }

  #versionOf(task) {
    return `${task.version} ${this.#prefersEpochs} ${isRunning(task) && this.#round}`;
  }

  static #pointsFor(chart) {
    return chart.tasks.length > 200 ? 80 : chart.tasks.length > 30 ? 200 : 600;
  }

  #lacks(chart, kept, task) {
    const known = kept.get(task.key);
    return (
      known?.version !== this.#versionOf(task) ||
      (known.curve?.low && known.points < CurveLoader.#pointsFor(chart))
    );
  }

  // Gives whether there was anything to ask for. What is zoomed in on comes first.
  async #loadSome(charts, most) {
    this.#prefersEpochs ||= charts.some((chart) => chart.mixesStepsAndEpochs);
    for (const chart of charts.filter((one) => one.zoom)) {
      const isCoarse = (task) => chart.whole.get(task.key)?.curve?.low;
      const tasks = chart.tasks.filter(
        (task) => isCoarse(task) && this.#lacks(chart, chart.part, task),
      );
      if (tasks.length) return this.#fetch([chart], "part", tasks, most);
    }
    const lacking = charts.map((chart) =>
      chart.tasks.filter((task) => this.#lacks(chart, chart.whole, task)),
    );
    const isEmpty = (chart, i) => lacking[i].length && chart.whole.size === 0;
    const first = Math.max(charts.findIndex(isEmpty), 0);
    const tasks = [lacking[first] ?? [], ...lacking].find((some) => some.length);
    // One reading of a task's logs serves all charts of its step.
    return (
      tasks &&
      this.#fetch(
        charts.filter((_, i) => lacking[i].includes(tasks[0])).slice(0, MOST_CHARTS_AT_ONCE),
        "whole",
        tasks,
        most,
      )
    );
  }

  async #fetch(charts, store, all, most) {
    const { run } = all[0];
    const tasks = all.filter((task) => task.run === run).slice(0, most);
    const versions = tasks.map((task) => this.#versionOf(task));
    const stores = charts.map((chart) => chart[store]); // Another zoom has another store.
    const points = Math.max(...charts.map(CurveLoader.#pointsFor));
    const [from, to] = store === "part" ? charts[0].range : ["", ""];
    const fields = {
      run: run.key,
      tasks: tasks.map((task) => task.id),
      points,
      from,
      to,
      epochs: this.#prefersEpochs,
    };
    const keys = charts.map((chart) => ["chart", chart.spec.key]);
    const answer = JSON.parse(await ask("curves", [...Object.entries(fields), ...keys]));
    tasks.forEach((task, place) => {
      if (!(task.id in answer)) return;
      charts.forEach((chart, i) => {
        stores[i].set(task.key, {
          version: versions[place],
          points,
          curve: answer[task.id][chart.spec.key],
        });
      });
    });
    return true;
  }
}
