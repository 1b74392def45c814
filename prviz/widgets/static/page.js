// Under Voila, and in a site's dashboard, which poses as one of Voila's pages: keeps the address
// bar in step with the state, switches the theme, and says when the kernel is gone.

const HEARTBEAT = 2000; // milliseconds
const MOST_MISSED = 4; // heartbeats
const ADDRESS_DELAY = 100; // milliseconds; browsers limit how often the address may change

function announce(text) {
  document.querySelector(".pv-lost")?.remove();
  if (!text) return;
  const banner = Object.assign(document.createElement("div"), { className: "pv-lost", textContent: text, role: "alert" });
  banner.append(Object.assign(document.createElement("button"), { textContent: "Reload", onclick: () => location.reload() }));
  document.body.append(banner);
}

function watchConnection(model) {
  let missed = 0;
  model.on("msg:custom", () => {
    missed = 0;
    announce("");
  });
  setInterval(() => {
    if (++missed > MOST_MISSED) announce("The connection to Python is lost. The address holds your settings.");
    try {
      model.send({ type: "heartbeat" });
    } catch {} // a dead kernel refuses, which counts as a miss
  }, HEARTBEAT);
}

class AddressBar {
  constructor(model) {
    this.theme = new URLSearchParams(location.search).get("theme");
    // Each entry of the history remembers the link that was opened, so that a reload keeps it.
    this.home = history.state?.home ?? location.search;
    model.on("msg:custom", (message) => message.type === "address" && this.update(message));
    addEventListener("popstate", () => {
      if (location.search === this.written) return; // only a jump to a heading
      clearTimeout(this.timer);
      this.timer = null;
      this.written = location.search;
      model.send({ type: "navigated", query: location.search });
    });
    this.written = location.search;
    model.send({ type: "opened", query: location.search, home: this.home });
  }

  update({ query, previous }) {
    // An embedded explorer leaves the Back button to the page around it.
    if (previous && previous !== query && !document.body.classList.contains("pv-embedded")) {
      this.write("replaceState", previous);
      this.write("pushState", query);
    }
    this.query = query;
    this.timer ??= setTimeout(() => {
      this.timer = null;
      this.write("replaceState", this.query);
    }, ADDRESS_DELAY);
  }

  write(method, query) {
    const theme = this.theme ? `&theme=${encodeURIComponent(this.theme)}` : "";
    history[method]({ home: this.home }, "", `?${query}${theme}${location.hash}`);
    this.written = location.search;
  }
}

// Swaps JupyterLab's stylesheet in place, since a reload would lose an upload or a long run.
function setTheme(theme) {
  const old = [...document.querySelectorAll('link[href*="/api/themes/"]')];
  const name = `JupyterLab ${theme === "dark" ? "Dark" : "Light"}`;
  const finish = () => {
    for (const link of old) link.remove();
    Object.assign(document.body.dataset, { jpThemeLight: theme !== "dark", jpThemeName: name });
  };
  const href = `${document.body.dataset.baseUrl}api/themes/@jupyterlab/theme-${theme}-extension/index.css`;
  document.body.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload: finish }));
}

function themeSwitch(addressBar) {
  const node = Object.assign(document.createElement("button"), { className: "pv-theme" });
  const label = (isDark) => (node.textContent = isDark ? "Light" : "Dark");
  label(document.body.dataset.jpThemeLight === "false");
  node.onclick = () => {
    const theme = node.textContent.toLowerCase();
    addressBar.theme = theme;
    try {
      localStorage.prvizTheme = theme; // the lessons follow it
    } catch {} // a frame in another site's page may be denied storage
    if (addressBar.query) addressBar.write("replaceState", addressBar.query);
    setTheme(theme);
    label(theme === "dark");
  };
  return node;
}

export default {
  render({ model, el }) {
    // Each of a lesson's explorers shows this widget, and one of them is enough.
    if (!document.body.dataset.voila || window.prvizHasAddress) return;
    window.prvizHasAddress = true;
    // A site's Python is in the page, where silence only means that it is busy.
    if (document.body.dataset.voila === "site") addEventListener("prviz-lost", ({ detail }) => announce(detail));
    else watchConnection(model);
    const addressBar = new AddressBar(model);
    if (model.get("themed")) el.append(themeSwitch(addressBar));
  },
};
