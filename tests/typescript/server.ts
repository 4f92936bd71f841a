// The server that test_client.py started, and a relay on loopback in front of it.

import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";
import { type ClientOptions, type Memory, Wellkept } from "wellkept";

export const url = process.env.WELLKEPT_SERVER!;

export function connect(options?: Partial<ClientOptions>) {
  return new Wellkept({ url, token: process.env.WELLKEPT_TOKEN, ...options }).space("support");
}

export const support = connect();

/** Returns the text of each of a memory's own notes and messages, oldest first. */
export async function texts(memory: Memory) {
  return (await Array.fromAsync(memory.export())).map((it) => it.body);
}

/** What a relay does with one request. `deliver` hands it to the server, and gives the server's answer. */
type Fault = (response: ServerResponse, deliver: () => Promise<IncomingMessage>) => unknown;

export const loseAnswer: Fault = async (response, deliver) => {
  (await deliver()).resume();
  response.destroy();
};

const pass: Fault = async (response, deliver) => {
  const answer = await deliver();
  answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
};

/** Starts a relay that meets its first requests with `faults`, and passes on the rest. `keys` has each one's key. */
export async function relay(test: TestContext, ...faults: Fault[]) {
  const keys: unknown[] = [];
  const server = createServer((asked, response) => {
    keys.push(asked.headers["idempotency-key"]);
    const { method, headers } = asked;
    const deliver = async () => (await once(asked.pipe(request(url + asked.url, { method, headers })), "response"))[0];
    (faults.shift() ?? pass)(response, deliver);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return { keys, server, support: connect({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` }) };
}
