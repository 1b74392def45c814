// Small helpers for building the page. The scripts that follow share this one's scope.

function element(tag, className, parent) {
  const node = document.createElement(tag);
  node.className = className;
  parent?.append(node);
  return node;
}

// The second click of a double click is ignored: by then another button may lie under the pointer.
function button(text, title, parent, action) {
  const node = Object.assign(element("button", "", parent), { textContent: text, title });
  node.setAttribute("aria-label", title);
  node.onclick = (event) => event.detail > 1 || action();
  return node;
}

function setText(node, text = "") {
  if (node.textContent !== text) node.textContent = text;
}

function setMarkup(node, markup) {
  if (node.markup !== markup) node.innerHTML = node.markup = markup;
}

// Subscripts and superscripts are the only markup that labels may use.
const rich = (text) => text.replace(/<(?!\/?su[bp]>)/g, "&lt;");

// A copy in which each {light, dark} pair is one colour. Plotly writes into what it is given.
function themed(value, theme) {
  if (Array.isArray(value)) return value.map((inner) => themed(inner, theme));
  if (value?.constructor !== Object) return value;
  if (value.dark) return value[theme];
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, themed(inner, theme)]));
}
