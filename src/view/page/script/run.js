// A run's tasks and charts, as run_data.h describes them.

class Run {
  charts = [];
  tasks = [];
  shownFields = new Map(); // By id: the cells of a task's row, if the page has one.
  #byId = new Map();

  // `key` is the server's name for the run.
  constructor(key, data) {
    this.key = key;
    this.take(data);
  }

  take(data = {}) {
    Object.assign(this, data);
    for (const task of this.tasks) {
      task.run = this;
      task.key = `${this.key} ${task.id}`;
    }
    this.#byId = new Map(this.tasks.map((task) => [task.id, task]));
  }

  task(id) {
    return this.#byId.get(id);
  }

  // For the filter. The row's cells come first, so that it and its curve always go together.
  fieldsOf(id) {
    const task = this.task(id);
    const known = task && {
      id,
      run: this.name,
      step: task.step,
      state: stateOf(task),
      seconds: task.seconds ?? "",
      ...task.values,
      ...task.params,
    };
    const lower = (pair) => pair.map((text) => String(text ?? "nan").toLowerCase());
    return new Map([
      ...Object.entries(known ?? {}).map(lower),
      ...(this.shownFields.get(id) ?? []),
    ]);
  }

  // The step of this run that a chart of another's stands for, if it has such curves.
  stepLike(chart) {
    const like = this.charts.filter((own) => own.metric === chart.metric);
    return (like.length === 1 ? like[0] : like.find((own) => own.step === chart.step))?.step;
  }
}

const stateOf = (task) => (task.mark ? `${task.state} (${task.mark})` : task.state);
const isRunning = (task) => task.state === "running";
const hasResult = (task) => ["done", "stopped"].includes(task.state) && !task.mark;

// "task 7 of base@2: lr=0.1 seed=0", with the parameters in `names`.
function labelOf(task, names = []) {
  const params = names.filter((name) => name in task.params);
  const setting = params.map((name) => `${name}=${task.params[name]}`).join(" ");
  const run = task.run === ownRun ? "" : ` of ${task.run.name}`;
  return `task ${task.id}${run}${setting && `: ${setting}`}`;
}

// The names of the parameters in which `tasks` differ.
function variedIn(tasks) {
  const names = new Set(tasks.flatMap((task) => Object.keys(task.params)));
  return [...names].filter((name) =>
    tasks.some((one) => one.params[name] !== tasks[0].params[name]),
  );
}

const embedded = document.getElementById("data");
const embeddedRuns = () => JSON.parse(embedded.textContent);
const ownRun = new Run(offer().own ?? "0");
