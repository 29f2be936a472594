// The pane that a click on a task opens.

class Details {
  #run;
  #id;
  #opener;
  #title = element("h2");
  #state = element("span", { className: "dim" });
  #body = element("div");
  #pane = element("aside", { id: "task", hidden: true, tabIndex: -1 });

  constructor() {
    const close = () => {
      this.#pane.hidden = true;
      this.#opener?.focus({ preventScroll: true });
    };
    const head = element(
      "div",
      { className: "tools" },
      this.#title,
      this.#state,
      button("Close", close),
    );
    this.#pane.append(head, this.#body);
    document.body.append(this.#pane);
    addEventListener("keydown", (event) => event.key === "Escape" && !this.#pane.hidden && close());
  }

  open(run, id) {
    if (!this.#pane.contains(document.activeElement)) this.#opener = document.activeElement;
    [this.#run, this.#id] = [run, id];
    this.#body.replaceChildren();
    this.#pane.hidden = false;
    this.#pane.focus();
    this.update().catch(complain);
  }

  // A log that the reader has scrolled to its end stays there. Any other is left alone, since its
  // first lines would slide away.
  async update() {
    if (this.#pane.hidden) return;
    const [run, id] = [this.#run, this.#id];
    const task = curves.latest(run).task(id);
    this.#title.textContent = labelOf(task ?? { run, id, params: {} });
    this.#state.textContent = task ? stateOf(task) : "";
    const html = serving
      ? await ask("task", [
          ["run", run.key],
          ["id", id],
        ])
      : task?.details;
    if (run !== this.#run || id !== this.#id) return;
    if (!html)
      return this.#body.replaceChildren("This page has no more on this task; 'muster serve' has.");

    const logs = () => [...this.#body.querySelectorAll(".log pre")];
    const isRead = (log) =>
      log.scrollHeight - log.scrollTop > log.clientHeight + 4 ||
      (!getSelection().isCollapsed && getSelection().containsNode(log, true));
    for (const log of logs()) log.takeOver = isRead(log) ? () => {} : null;
    morphChildren(this.#body, parsed(html));
    for (const log of logs().filter((one) => !one.takeOver)) log.scrollTop = log.scrollHeight;
  }
}

// For the row of a table.
function linkToTask(row, id) {
  Object.assign(row, {
    className: "task",
    tabIndex: 0,
    onclick: () => getSelection().isCollapsed && details.open(ownRun, id),
    onkeydown: (event) => event.key === "Enter" && details.open(ownRun, id),
    onpointerenter: () => curves.highlight(ownRun.task(id)),
    onpointerleave: () => curves.highlight(),
  });
}
