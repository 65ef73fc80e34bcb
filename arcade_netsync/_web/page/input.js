// Passing keys and the mouse to the game, ahead of pyglet's own listeners. See `_browser/events.py`.

// One click of a wheel, in the three units that a browser may use: pixels, lines and pages.
const CLICK = [100, 3, 1];

const modifiers = (event) =>
  event.shiftKey | (event.ctrlKey << 1) | (event.altKey << 2) | (event.metaKey << 3);

// Reloading, full screen, tabs and the like stay the browser's.
const isForBrowser = (event) => event.ctrlKey || event.metaKey || /^F\d+$/.test(event.code);

export function passInput(events, canvas, isPlaying) {
  const listen = (type, pass) =>
    addEventListener(
      type,
      (event) => {
        if (event.target === canvas) event.stopPropagation();
        if (isPlaying()) pass(event);
      },
      { capture: true, passive: false },
    );
  const point = (event) => {
    const box = canvas.getBoundingClientRect();
    const across = (event.clientX - box.left) / box.width;
    const down = (event.clientY - box.top) / box.height;
    events.pointer(across, down, event.buttons, modifiers(event));
  };

  listen("keydown", (event) => {
    if (!isForBrowser(event)) event.preventDefault();
    events.key_down(event.code, event.key, modifiers(event));
  });
  listen("keyup", (event) => events.key_up(event.code, modifiers(event)));
  for (const type of ["mousemove", "mousedown", "mouseup"]) listen(type, point);
  for (const type of ["mouseenter", "mouseleave"]) listen(type, () => {});
  listen("contextmenu", (event) => event.preventDefault());
  listen("wheel", (event) => {
    event.preventDefault();
    const click = CLICK[event.deltaMode];
    // Where there is a wheelDelta, a click is 120 of it, however far the system scrolls for one.
    const right = event.wheelDeltaX === undefined ? event.deltaX / click : -event.wheelDeltaX / 120;
    const up = event.wheelDeltaY === undefined ? -event.deltaY / click : event.wheelDeltaY / 120;
    events.scroll(right, up);
  });
  for (const type of ["focus", "blur"]) {
    listen(type, (event) => event.target === window && events.focus(type === "focus"));
  }
  document.addEventListener("visibilitychange", () => {
    if (document.hidden && isPlaying()) events.focus(false);
  });
}

// A browser keeps sound off until the player has pressed something, as after a reload.
export function wakeSoundOnInput() {
  if (!window.AudioContext) return;
  window.AudioContext = class extends AudioContext {
    constructor(...options) {
      super(...options);
      const wake = () => this.state === "suspended" && this.resume();
      for (const type of ["keydown", "mousedown"]) addEventListener(type, wake, { capture: true });
    }
  };
}
