// Real SDK clients, each sending one input at 60 Hz: node clients.mjs PORT CLIENTS
import { Client } from '@colyseus/sdk';

const [port, clients] = process.argv.slice(2).map(Number);
const inputs = [];

for (let n = 0; n < clients; n++) {
  const room = await new Client(`wss://127.0.0.1:${port}`).joinOrCreate('crowd');
  room.onDrop(() => process.exit(0));
  room.onLeave(() => process.exit(0));
  inputs.push(room.input());
}

const sign = () => (Math.random() < 0.5 ? -1 : 1);
for (let due = performance.now(); ; due = Math.max(due, performance.now() - 50) + 1000 / 60) {
  await new Promise((done) => setTimeout(done, due - performance.now()));
  for (const input of inputs) {
    if (Math.random() < 1 / 25) Object.assign(input.data, { x: sign(), y: sign() });
    input.send();
  }
}
