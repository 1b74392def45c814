// Gives each precomputed figure of a lesson a button that makes it live. It follows live.js.

const { cells, files } = JSON.parse(document.querySelector(".pv-page script").textContent);
const waiting = new Set(); // the statuses of figures that are on their way
const displayed = new Map(); // by cell: the ids of its explorers
let python, prepared, queue = Promise.resolve();

const tell = (stage, share) => waiting.forEach((status) => status.show(stage, share));

async function run(index) {
  if (!displayed.has(index)) displayed.set(index, await python.request("run", cells[index].code));
  return displayed.get(index);
}

// A cell that stands alone runs at once. Any other follows those above it, each run only once. Of
// a cell that defines nothing, the imports are enough.
async function explorersOf(index) {
  if (!cells[index].standsAlone) {
    await (prepared ??= python.request("prepareCells", files));
    for (const [above, cell] of cells.slice(0, index).entries()) {
      tell("Running the cells above", above / index);
      await (cell.imports === null ? run(above) : python.request("run", cell.imports));
    }
  }
  tell("Computing the first picture");
  return run(index);
}

async function makeLive(figure) {
  python ??= new Python(tell);
  await python.ready;
  const id = (await explorersOf(Number(figure.dataset.cell)))[figure.dataset.place];
  await python.request("wake", id);
  const node = element("div", "pv-made-live pv-pending", figure);
  await python.show(id, node);
  figure.replaceChildren(node);
  node.classList.remove("pv-pending");
}

for (const figure of document.querySelectorAll("[data-cell]")) {
  const strip = element("div", "pv-status", figure);
  figure.prepend(strip);
  button("Make it live", "Run Python in this page, for all of this figure's controls", strip, () => {
    const status = new Status(strip);
    waiting.add(status);
    queue = queue
      .then(() => makeLive(figure))
      .catch((error) => status.fail("This figure could not be made live.", error))
      .finally(() => waiting.delete(status));
  });
}
