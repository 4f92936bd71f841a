import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, loseAnswer, relay, support, texts } from "./server.ts";

// Said twice, it is stored twice: only the key keeps a retry from doing that.
const yes = [{ role: "user", content: "Yes." }];
const opening = [
  { role: "user", content: "Hello." },
  { role: "assistant", content: "Shall I?" },
];

test("a write whose answer is lost is stored once", async (t) => {
  await support.user("lost").log("thread", opening);
  const lossy = await relay(t, loseAnswer);
  const { items } = await lossy.support.user("lost").log("thread", yes);
  assert.deepEqual(
    items.map((it) => it.status),
    ["live"],
  );
  assert.deepEqual(await texts(support.user("lost")), ["Hello.", "Shall I?", "Yes."]);
  await lossy.support.user("lost").log("thread", yes);
  assert.deepEqual(
    lossy.keys.map((it) => lossy.keys.indexOf(it)),
    [0, 0, 2],
  );
});

test("a write that runs out of tries is in doubt, and its own key settles that", async (t) => {
  const user = (await relay(t, loseAnswer)).support.user("doubt");
  const options = { idempotencyKey: "job 7 ✓", if_revision: 0, retries: 0 };
  const failure = { code: "unavailable", inDoubt: true, message: /may have been made/ };
  await assert.rejects(user.write("plan", "Pro.", options), failure);
  assert.equal((await user.write("plan", "Pro.", options)).revision, 1);
});

test("forgetting and making a token succeed though their answers are lost", async (t) => {
  await support.user("leaver").remember("Is leaving.");
  const { token } = await (await relay(t, loseAnswer)).support.userToken("leaver");
  assert.deepEqual(await texts(connect({ token })), ["Is leaving."]);
  const { notes, messages } = await (await relay(t, loseAnswer)).support.forgetUser("leaver");
  assert.deepEqual([notes, messages], [null, null]);
  assert.deepEqual((await support.users({ search: "leaver" })).items, []);
});

test("a server that limits the rate is waited for as long as it asks", async () => {
  const statuses: number[] = [];
  const limited = connect({
    url: process.env.LIMITED_SERVER,
    fetch: (url, init) => fetch(url, init).then((it) => (statuses.push(it.status), it)),
  }).user("eager");
  const flood = async () => {
    for (;;) await limited.list({ retries: 0 });
  };
  await assert.rejects(flood, { code: "unavailable", status: 429, retryAfter: 1 });
  // It allows one request a second, and the first pause is shorter than that without Retry-After.
  statuses.length = 0;
  while (!statuses.includes(429)) await limited.remember("Is eager.", { retries: 1 });
  assert.deepEqual(statuses.slice(-2), [429, 200]);
});

test("a proxy's failure is retried, but not a refusal, a redirect or a long wait", async (t) => {
  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  const proxy = await relay(
    t,
    (it) => it.writeHead(301, { Location: "/api/v1/notes?space=support" }).end(),
    (it) => it.writeHead(200).end("<h1>Sign in</h1>"),
    (it) => it.writeHead(503, { "Retry-After": tomorrow }).end(),
    (it) => it.writeHead(502).end("<h1>Bad gateway</h1>"),
  );
  const user = proxy.support.user("proxied");
  for (const status of [301, 200, 503])
    await assert.rejects(user.remember("Is here."), { code: "unavailable", status });
  assert.equal((await user.remember("Is here.")).status, "live");
  await assert.rejects(user.remember(`Has ${process.env.MADE_UP_KEY}`), { code: "credential", inDoubt: false });
  assert.equal(proxy.keys.length, 6);
});

test("an answer that stalls times out, and a server that is down is unavailable", async (t) => {
  const stalled = await relay(t, (it) => it.writeHead(200).write("{"));
  await assert.rejects(stalled.support.list({ timeout: 200, retries: 0 }), { code: "timeout", inDoubt: false });
  const down = await relay(t);
  down.server.close();
  await assert.rejects(down.support.remember("Is down.", { retries: 0 }), { code: "unavailable", inDoubt: false });
});

test("a signal ends a call before it starts, in flight, and between tries", { timeout: 50_000 }, async (t) => {
  const [reason, inFlight, between] = [new Error("left"), new AbortController(), new AbortController()];
  const slow = await relay(
    t,
    () => inFlight.abort(reason),
    (it) => it.writeHead(429, { "Retry-After": "60" }).end(() => setTimeout(() => between.abort(reason), 100)),
  );
  for (const signal of [AbortSignal.abort(reason), inFlight.signal, between.signal]) {
    await assert.rejects(slow.support.list({ signal }), (it) => it === reason);
  }
  assert.equal(slow.keys.length, 2);
});
