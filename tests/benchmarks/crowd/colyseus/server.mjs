// The crowd in a Colyseus room, over TLS: node server.mjs FOLDER
// FOLDER holds frames.json and key.pem. It prints its port. Then it reads a number of seconds from
// each line of its input, and answers with its figures for that long.
import fs from 'node:fs';
import https from 'node:https';
import readline from 'node:readline';
import { Room, Server } from '@colyseus/core';
import { schema, t } from '@colyseus/schema';
import { WebSocketTransport } from '@colyseus/ws-transport';

const folder = process.argv[2];
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

// As precise as ours for positions, and less so for angles.
const frames = JSON.parse(fs.readFileSync(`${folder}/frames.json`)).map((frame) =>
  frame.map(([x, y, angle, health]) =>
    [Math.round(x * 8), Math.round(y * 8), Math.round(angle * 256 / 360) & 255, health]));
const Thing = schema({ x: t.int16(), y: t.int16(), angle: t.uint8(), health: t.uint8() }, 'Thing');
const State = schema({ things: t.map(Thing) }, 'State');
const Move = schema({ x: t.int8(), y: t.int8(), fire: t.boolean() }, 'Move');
const totals = { inputs: 0, patches: 0, bytes: 0 };

class Crowd extends Room {
  state = new State();
  inputs = this.defineInput(Move);
  patchRate = 50;
  sample = 0;

  onCreate() {
    this.things = frames[0].map(() => new Thing());
    this.things.forEach((thing, n) => this.state.things.set(`${n}`, thing));
    this.setFixedTimestep(() => {
      for (const client of this.clients) {
        for (const _ of this.inputs.get(client.sessionId)) totals.inputs++;
      }
    }, 60);
  }

  onBeforePatch() {
    const frame = frames[this.sample++ % frames.length];
    this.things.forEach((thing, n) => { [thing.x, thing.y, thing.angle, thing.health] = frame[n]; });
  }

  onJoin(client) {
    const raw = client.raw.bind(client);
    client.raw = (data, ...rest) => {
      totals.patches++;
      totals.bytes += data.length;
      raw(data, ...rest);
    };
  }
}

const pem = fs.readFileSync(`${folder}/key.pem`);
const tls = https.createServer({ key: pem, cert: pem });
// No pings, since the benchmark stops both processes between their turns.
const transport = new WebSocketTransport({ server: tls, pingInterval: 0 });
const server = new Server({ greet: false, transport });
server.define('crowd', Crowd);
await server.listen(0, '127.0.0.1');
console.log(JSON.stringify(tls.address().port));

for await (const seconds of readline.createInterface({ input: process.stdin })) {
  Object.assign(totals, { inputs: 0, patches: 0, bytes: 0 });
  const before = process.cpuUsage();
  await sleep(1000 * seconds);
  const { user, system } = process.cpuUsage(before);
  console.log(JSON.stringify({ ...totals, cpu: (user + system) / 1e6 }));
}
process.exit(0);
