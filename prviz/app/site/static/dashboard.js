// The dashboard's page, and the embedded one. It follows live.js and the template's theme.js.

window.prvizAskedForPlotly = Infinity; // the page loads it, so no explorer asks Python for it
addEventListener("load", () => dispatchEvent(new Event("prviz-plotly")));

const link = new URLSearchParams(location.search);
const cover = document.querySelector(".pv-cover");
const loading = new Status(cover.querySelector(".pv-status"));
const { lessons, view, scene } = JSON.parse(document.querySelector(".pv-page script").textContent);

// It comes before Python, which would take the network and the processor from it.
async function showDefault() {
  loading.show("Downloading the first picture");
  await plotlyLoaded();
  const board = new Board(element("div", "", cover));
  board.draw(scene);
  return board;
}

async function goLive() {
  const asksForDefault = [...link].every(([key, value]) => key === "theme" || (key === "view" && value === view));
  const board = asksForDefault ? await showDefault() : null;
  const python = new Python((stage, share) => loading.show(stage, share));
  await python.ready;
  loading.show("Opening the controls");
  await python.show(await python.request("dashboard", JSON.stringify(lessons)), document.querySelector("main"));
  board?.remove();
  cover.remove();
}

document.body.dataset.jpThemeLight = !prefersDark();
goLive().catch((error) => loading.fail("Python could not start.", error));
