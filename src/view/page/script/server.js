// Questions to `muster serve`.

const serving = document.getElementById("serving"); // A written page has none.
const offer = () => (serving ? JSON.parse(serving.textContent) : { own: null, runs: [] });

let serverIdentity;

// `fields` are pairs of a name and a value.
function addressOf(path, fields) {
  const token = new URLSearchParams(location.search).get("token");
  return `${path}?${new URLSearchParams([["token", token], ...fields])}`;
}

// Gives the answer's text, or throws.
async function ask(path, fields) {
  const answer = await fetch(addressOf(path, fields)).catch(() => {
    throw new Error("'muster serve' does not answer");
  });
  const identity = answer.headers.get("Muster-Server");
  serverIdentity ??= identity;
  if (!identity || identity !== serverIdentity) throw new Error("another server has this port now");
  if (!answer.ok) throw new Error((await answer.text()).trim());
  return answer.text();
}
