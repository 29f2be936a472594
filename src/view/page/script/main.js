// Brings the page to life, and keeps a served one up to date while it can be seen.

const curves = new Curves();
const details = new Details();
const trouble = element("p", { className: "trouble", role: "alert", hidden: true });
let lastUpdate = new Date();

function complain(error) {
  trouble.textContent = `This page is as of ${lastUpdate.toLocaleTimeString()}: ${error.message}.`;
  trouble.hidden = false;
}

function enliven() {
  for (const table of document.querySelectorAll("main table")) {
    if (!table.takeOver) new Table(table);
  }
  for (const caption of document.querySelectorAll("main figcaption")) {
    if (!caption.querySelector("button")) caption.append(added(savingButton(caption.parentNode)));
  }
  const { own, runs } = offer();
  if (own && runs.length > 1 && !document.querySelector("header a")) {
    const link = element("a", { href: addressOf("", [["run", "all"]]) }, "All runs");
    document.querySelector("header").prepend(added(link));
  }
}

async function update() {
  const versions = [...document.querySelectorAll("[data-version]")].map(
    (part) => part.dataset.version,
  );
  const fresh = parsed(
    await ask("update", [
      ["run", offer().own ?? "all"],
      ["have", versions],
    ]),
  );
  const take = (part) => morph(document.querySelector(part), fresh.querySelector(part));
  const { version } = embedded.dataset;
  ["#data", "#serving"].forEach(take);
  if (embedded.dataset.version !== version) ownRun.take(embeddedRuns()[0]);
  ["header", "nav", "main"].forEach(take);
  enliven();
  lastUpdate = new Date();
  trouble.hidden = true;
  await curves.update();
  await details.update();
}

async function keepUpToDate() {
  for (;;) {
    const seconds = Math.max(Number(serving.dataset.pause), trouble.hidden ? 0 : 3);
    await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
    while (document.hidden) {
      await new Promise((resolve) =>
        document.addEventListener("visibilitychange", resolve, { once: true }),
      );
    }
    await update().catch(complain);
  }
}

document.body.append(trouble);
ownRun.take(embeddedRuns()[0]);
enliven();
curves.update();
if (serving) keepUpToDate();
