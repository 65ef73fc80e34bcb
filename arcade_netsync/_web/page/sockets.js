// WebSockets to the host. `_transport/plain.py` says what travels in them.

const LOADING = 0x18;
// Datagrams that wait for a frame, and bytes that wait for the network. More would be stale.
const MOST_WAITING = 512;
const MOST_UNSENT = 16 * 1024;

function connect() {
  const url = new URL("play", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  return Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
}

// The game gives up on a socket after 3 s, which a slow machine or network can take to open one.
// So one that has carried nothing yet is kept for the next try, up to this many milliseconds.
const PATIENCE = 15000;
let spare = null;

function newLine() {
  const line = { socket: connect(), inbox: [], isUsed: false, isStale: false };
  setTimeout(() => {
    line.isStale = true;
    if (line === spare) line.socket.close();
  }, PATIENCE);
  return line;
}

// The `JsSocket` of `_browser/page.py`.
export function openSocket(onArrival) {
  const line = spare?.socket.readyState <= WebSocket.OPEN ? spare : newLine();
  const { socket, inbox } = line;
  spare = null;
  socket.onmessage = ({ data }) => {
    if (inbox.push(data) > MOST_WAITING) inbox.shift();
    onArrival();
  };
  return {
    take() {
      if (!inbox.length) return undefined;
      line.isUsed = true;
      return inbox.splice(0);
    },
    send(bytes) {
      const isClear = socket.readyState === WebSocket.OPEN && socket.bufferedAmount < MOST_UNSENT;
      if (isClear) socket.send(bytes.toJs());
    },
    close() {
      if (line.isUsed || line.isStale || spare) socket.close();
      else spare = line;
    },
  };
}

// Keeps this player's seat while the page loads. Returns the function that ends that.
export function holdSeat(secret) {
  const socket = connect();
  const note = Uint8Array.of(LOADING, ...secret.match(/../g).map((pair) => parseInt(pair, 16)));
  socket.onopen = () => socket.send(note);
  return () => socket.close();
}
