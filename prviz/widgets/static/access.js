
// Gives keyboards and screen readers what ipywidgets' controls lack.

function setAttribute(node, name, value) {
  if (value && node.getAttribute(name) !== value) node.setAttribute(name, value);
}

// A slider's own value is the index of a stop, and its library announces that after every move.
function nameControls(explorer, readouts) {
  for (const handle of explorer.querySelectorAll(".noUi-handle")) {
    const field = handle.closest(".pv-field");
    const name = field?.className.match(/pv-field-(\S+)/)?.[1] ?? "";
    setAttribute(handle, "aria-label", field?.firstElementChild.textContent.trim() ?? "Time cursor");
    setAttribute(handle, "aria-valuetext", readouts[name]);
  }
  for (const play of explorer.querySelectorAll(".widget-play button:first-child")) setAttribute(play, "aria-label", "Play or pause");
  for (const box of explorer.querySelectorAll(".pv-field > .widget-checkbox input")) {
    setAttribute(box, "aria-label", box.closest(".pv-field").firstElementChild.textContent.trim());
  }
}

// Stop, Reveal and Close go away once used, and would take the focus along.
function rescueFocus(explorer, pressed) {
  if (!pressed || pressed.offsetParent || ![pressed, document.body].includes(document.activeElement)) return;
  const buttons = [...explorer.querySelectorAll(".pv-bar button")].filter((node) => node.checkVisibility({ visibilityProperty: true }));
  const heir = buttons.find(({ title }) => title === "One step forward") ?? buttons.at(-1);
  heir?.focus({ preventScroll: true });
}

// Returns the function that stops it.
function assist(explorer, readouts) {
  let pressed = null;
  const notePress = ({ target }) => (pressed = target.closest(":is(.pv-bar, .pv-sheet) button"));
  const observer = new MutationObserver(() => nameControls(explorer, readouts()));
  const focusWatch = new MutationObserver(() => pressed?.closest(".pv-hidden") && rescueFocus(explorer, pressed));
  for (const part of explorer.querySelectorAll(":scope > .widget-box")) {
    observer.observe(part, { subtree: true, childList: true, attributeFilter: ["aria-valuetext"] });
    focusWatch.observe(part, { subtree: true, attributeFilter: ["class"] });
  }
  explorer.addEventListener("click", notePress, true);
  return () => {
    observer.disconnect();
    focusWatch.disconnect();
    explorer.removeEventListener("click", notePress, true);
  };
}
