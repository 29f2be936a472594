// Makes elements. Text goes in only as text, never as markup.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);

// Marks a node as the script's own, which an update from the server leaves where it is.
const added = (node) => Object.assign(node, { isAdded: true });

const counted = (count, one, several = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : several}`;

const ruler = element("canvas").getContext("2d");
ruler.font = "12px Helvetica, Arial, sans-serif";
const widthOf = (text) => ruler.measureText(text).width + 2;

// Cuts in the middle, since labels tend to differ at their ends.
function fitted(text, width) {
  const letters = [...text];
  for (let half = Math.min(letters.length >> 1, 60); half > 0 && widthOf(text) > width; --half) {
    text = `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
  }
  return text;
}

// The page's style is left behind, so the file is black on white in any theme.
const savingButton = (figure) =>
  button("Save SVG", () => {
    const text = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
    element("a", { href, download: figure.dataset.file }).click();
  });
