// Under Voila: keeps the address bar in step with the state, and says when the kernel is gone.

const BEAT = 2000; // milliseconds
const PATIENCE = 4; // unanswered beats

function announce(text) {
  document.querySelector(".pv-lost")?.remove();
  if (!text) return;
  const banner = Object.assign(document.createElement("div"), { className: "pv-lost", textContent: text, role: "alert" });
  banner.append(Object.assign(document.createElement("button"), { textContent: "Reload", onclick: () => location.reload() }));
  document.body.append(banner);
}

export default {
  render({ model, el }) {
    // JupyterLab's address is its own, and on a page of several explorers the first one has it.
    if (!document.body.dataset.voila || window.prvizOwnsAddress) return;
    window.prvizOwnsAddress = true;
    const theme = new URLSearchParams(location.search).get("theme");
    const address = (theme) => `?${model.get("query")}${theme ? `&theme=${encodeURIComponent(theme)}` : ""}`;
    let timer, missed = 0;

    model.on("change:query", () => {
      timer ??= setTimeout(() => { // browsers limit how often the address may change
        timer = null;
        history.replaceState(null, "", address(theme));
      }, 150);
    });
    model.on("msg:custom", () => {
      missed = 0;
      announce("");
    });
    setInterval(() => {
      if (++missed > PATIENCE) announce("The connection to Python is lost. The address holds your settings.");
      try {
        model.send({ type: "beat" });
      } catch {} // a dead kernel refuses, which counts as a missed beat
    }, BEAT);
    model.send({ type: "opened", query: location.search });

    if (!model.get("themed")) return;
    const dark = document.body.dataset.jpThemeLight === "false";
    el.append(Object.assign(document.createElement("button"), {
      className: "pv-theme",
      textContent: dark ? "Light" : "Dark",
      onclick() {
        localStorage.prvizTheme = dark ? "light" : "dark"; // the lessons follow it
        location.assign(address(localStorage.prvizTheme));
      },
    }));
  },
};
