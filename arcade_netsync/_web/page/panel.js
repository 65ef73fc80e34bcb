// The box in front of the game. Whatever it is given is shown as text, never as HTML.

export const element = (id) => document.getElementById(id);

const PARTS = ["name-row", "password-row", "progress", "details", "join", "resume", "leave", "again"];

// Show the panel with just these parts.
export function show(...parts) {
  element("panel").hidden = false;
  for (const id of PARTS) element(id).hidden = !parts.includes(id);
}

export function hide() {
  element("panel").hidden = true;
  document.activeElement?.blur();
}

export const isShown = () => !element("panel").hidden;

export function say(words, { isBad = false } = {}) {
  element("message").textContent = words;
  element("message").classList.toggle("bad", isBad);
}

export function setTitle(title) {
  document.title = element("title").textContent = title;
}
