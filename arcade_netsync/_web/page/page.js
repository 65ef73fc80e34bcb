// The page's life: load, ask, join, play, end. It is the `Page` of `_browser/page.py`.

import { passInput, wakeSoundOnInput } from "./input.js";
import { fetchFromHost, GAME_FOLDER, load, Problem } from "./loader.js";
import * as panel from "./panel.js";
import { holdSeat, openSocket } from "./sockets.js";

const { element } = panel;
const canvas = element("pygletCanvas");
// Milliseconds without a drawn frame after which the match is run without drawing.
const UNDRAWN = 500;

// One of "asking", "joining", "playing" and "over".
let phase = "asking";
let match, guest, releaseSeat;
let lastDrawn = 0;

// A browser may forbid storage. The player is then a new one at each visit.
function stored(kind, key, value) {
  try {
    if (value !== undefined) window[kind].setItem(`netsync ${key}`, value);
    return window[kind].getItem(`netsync ${key}`);
  } catch {
    return value;
  }
}

function ownSecret() {
  const known = stored("localStorage", "secret");
  if (/^[0-9a-f]{64}$/.test(known)) return known;
  const bytes = [...crypto.getRandomValues(new Uint8Array(32))];
  const digits = bytes.map((each) => each.toString(16).padStart(2, "0")).join("");
  return stored("localStorage", "secret", digits);
}

const page = {
  host: location.hostname.replace(/[[\]]/g, ""),
  port: Number(location.port) || (location.protocol === "https:" ? 443 : 80),
  secret: ownSecret(),
  open_socket: () => openSocket(runUndrawn),
  show_title: panel.setTitle,

  show_status(status) {
    element("notice").hidden = status !== "reconnecting";
    if (status !== "connected" || phase !== "joining") return;
    phase = "playing";
    stored("sessionStorage", "playing", "yes");
    stored("sessionStorage", "password", element("password").value);
    releaseSeat?.();
    panel.hide();
  },

  show_ending(words, kind) {
    if (kind !== "connection_lost") stored("sessionStorage", "playing", "");
    if (phase === "joining" && kind !== "different_game") {
      releaseSeat?.();
      match.needsPassword ||= kind === "wrong_password";
      ask();
      panel.say(words, { isBad: true });
    } else {
      end(words, { isBad: kind !== "left" });
    }
  },

  show_menu() {
    guest.events.focus(false);
    panel.show("resume", "leave");
    panel.say("The match goes on.");
    element("resume").focus();
  },
};

function ask() {
  phase = "asking";
  const parts = [match.needsPassword && "password-row", !guest && "progress"];
  panel.show("name-row", "join", ...parts);
  element(guest && match.needsPassword ? "password" : "name").focus();
}

function join() {
  phase = "joining";
  panel.show("progress");
  if (!guest) return;
  element("progress").removeAttribute("value");
  panel.say("Joining...");
  const name = stored("localStorage", "name", element("name").value.trim());
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  guest.join(name, element("password").value, token);
  fit();
}

function end(words, { isBad = true, details = "" } = {}) {
  phase = "over";
  releaseSeat?.();
  element("notice").hidden = true;
  element("details").textContent = details;
  panel.show("again", details && "details");
  panel.say(words, { isBad });
}

// An exception in the game ends it, as it would on a desktop.
function fail(error) {
  if (phase === "over") return;
  stored("sessionStorage", "playing", "");
  const details = String(error?.message ?? error).trim();
  if (error instanceof Problem) end(details);
  else end(`The game has stopped. ${details.split("\n").pop()}`, { details });
  guest?.leave();
}

function fit() {
  if (!guest) return;
  guest.fit(innerWidth, innerHeight);
  const scale = Math.min(innerWidth / canvas.offsetWidth, innerHeight / canvas.offsetHeight);
  const left = Math.round((innerWidth - scale * canvas.offsetWidth) / 2);
  const top = Math.round((innerHeight - scale * canvas.offsetHeight) / 2);
  element("stage").style.transform = `translate(${left}px, ${top}px) scale(${scale})`;
}

const isRunning = () => guest && (phase === "joining" || phase === "playing");

function runDrawn(time) {
  requestAnimationFrame(runDrawn);
  if (isRunning()) guest.frame(time / 1000, true);
  lastDrawn = performance.now();
}

// A hidden tab gets no frames and few timers, but it still gets each datagram.
function runUndrawn() {
  const now = performance.now();
  if (isRunning() && (document.hidden || now - lastDrawn > UNDRAWN)) guest.frame(now / 1000, false);
}

// Resolves once the browser has had a moment to show it.
function report(share, words) {
  if (phase !== "over") {
    element("progress").value = share;
    panel.say(words);
  }
  return new Promise((resolve) => setTimeout(resolve, 20));
}

function checkBrowser() {
  if (!window.WebAssembly || !document.createElement("canvas").getContext("webgl2")) {
    throw new Problem("The game needs WebAssembly and WebGL 2. This browser lacks one, or has it off.");
  }
}

async function main() {
  const isBack = stored("sessionStorage", "playing");
  if (isBack) releaseSeat = holdSeat(page.secret);
  match = await (await fetchFromHost("match.json")).json();
  panel.setTitle(match.title);
  checkBrowser();
  element("name").value = stored("localStorage", "name") ?? "";
  element("password").value = stored("sessionStorage", "password") ?? "";
  if (isBack) join();
  else ask();

  wakeSoundOnInput();
  // Under this name, the browser's console can look into the game.
  window.pyodide = await load(match, report);
  page.start = match.start;
  guest = pyodide.pyimport("arcade_netsync._browser.startup").start(page, GAME_FOLDER);
  passInput(guest.events, canvas, () => phase === "playing" && !panel.isShown());
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(canvas);
  addEventListener("resize", fit);
  requestAnimationFrame(runDrawn);
  setInterval(runUndrawn, 250);
  element("progress").hidden = true;
  panel.say("Ready.");
  if (phase === "joining") join();
}

element("panel").onsubmit = (event) => {
  event.preventDefault();
  if (phase === "asking") join();
};
element("panel").onkeydown = (event) => {
  if (event.code === "Escape" && phase === "playing" && event.target === element("resume")) {
    panel.hide();
  }
};
element("resume").onclick = panel.hide;
element("leave").onclick = () => guest.leave();
element("again").onclick = () => location.reload();
addEventListener("error", (event) => event.error && fail(event.error));
main().catch(fail);
