// Brings a part of the page up to date in place, so that scrolling, focus and open folds stay.

// Nodes with the same key are taken to be the same, in their order.
function keyOf(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  const isRow = node.classList.contains("cards");
  const heading = isRow ? node.querySelector("h3") : node.querySelector(":scope > h3");
  const name = node.id || node.dataset.file || heading?.textContent.replace(/[\d,]+ tasks?/, "");
  return `${node.tagName} ${node.getAttribute("class")} ${name}`;
}

// Makes `nodes` the children of `parent`, beside the script's own, and moves as few as it can.
function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.childNodes]) {
    if (!child.isAdded && !wanted.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    // An element that is moved loses its focus, so the text before it moves instead.
    const givesWay = () => next.isAdded || (node instanceof Element && next instanceof Text);
    while (next && givesWay()) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function morphChildren(old, fresh) {
  const spare = new Map();
  for (const child of [...old.childNodes].reverse().filter((node) => !node.isAdded)) {
    const key = keyOf(child);
    if (!spare.has(key)) spare.set(key, []);
    spare.get(key).push(child);
  }
  const update = (child) => {
    const twin = spare.get(keyOf(child))?.pop();
    if (twin) morph(twin, child);
    return twin ?? child;
  };
  arrange(old, [...fresh.childNodes].map(update));
}

// A node with a `takeOver` function updates itself.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return old.replaceData(0, old.length, fresh.data);
  if (old.dataset.version && old.dataset.version === fresh.dataset.version) return;
  if (old.takeOver) return old.takeOver(fresh);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  morphChildren(old, fresh);
}

const parsed = (html) => new DOMParser().parseFromString(html, "text/html").body;
