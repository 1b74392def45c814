// The theme that the link asks for, or else the one last chosen, or else the system's.
function prefersDark() {
  let asked = new URLSearchParams(location.search).get("theme");
  try {
    asked ??= localStorage.prvizTheme;
  } catch {} // a frame in another site's page may be denied storage
  return asked ? /dark/i.test(asked) : matchMedia("(prefers-color-scheme: dark)").matches;
}
