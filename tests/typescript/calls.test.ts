import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Wellkept, WellkeptError } from "wellkept";
import { connect, support, texts, url } from "./server.ts";

const invalid = { name: "WellkeptError", code: "invalid" };

test("a note is written, edited, deleted and brought back", async () => {
  const user = support.user("editor");
  const path = "trips/50% off & #1 + é";
  const { revision } = await user.write(path, "Flies on Monday.", { title: "Trip", if_revision: 0 });
  await user.edit(path, "Monday", "Friday", { if_revision: revision });
  await assert.rejects(user.write(path, "Stays.", { if_revision: revision }), { code: "conflict", inDoubt: false });
  const { run } = await user.delete(path);
  await assert.rejects(
    user.read(path),
    (it) => it instanceof WellkeptError && it.code === "not_found" && it.status === 404,
  );
  await user.undo(run);

  const note = await user.read(path);
  assert.deepEqual([note.path, note.title, note.body], [`knowledge/${path}.md`, "Trip", "Flies on Friday."]);
  assert.equal((await user.read(path, { revision })).body, "Flies on Monday.");
  const versions = await Array.fromAsync(user.history(path, { limit: 3 }));
  assert.deepEqual(
    versions.map((it) => it.revision),
    [4, 3, 2, 1],
  );
});

test("metadata filters a search, a list and a context", async () => {
  const user = support.user("filtered");
  const metadata = { source: "a&b=c", turn: 2 };
  const { path } = await user.remember("The parcel went to Bonn.", { metadata });
  await user.remember("The parcel came back.", { metadata: { source: "other" } });
  for (const { items } of [await user.search("parcel", { metadata }), await user.list({ metadata })]) {
    assert.deepEqual(
      items.map((it) => [it.path, it.metadata]),
      [[path, metadata]],
    );
  }
  const { items } = await user.context("Where is the parcel?", { metadata });
  assert.deepEqual(
    items.filter((it) => it.score > 0).map((it) => it.path),
    [path],
  );
  await assert.rejects(user.search("parcel", { metadata: { source: undefined } }), invalid);
});

test("every id is a user of its own, who can be listed and forgotten", async () => {
  const odd = [
    "a+b",
    "a b",
    "a%20b",
    "a/b",
    "a&user=b",
    "a#b",
    "..",
    ".",
    " ",
    "a\nb",
    "a\r\nb",
    "a\n",
    "a",
    "A",
    "\ufffd",
  ];
  const ids = [...odd, "é", "e\u0301", "undefined", "🙂".repeat(200)];
  const before = await Array.fromAsync(support.users());
  for (const [at, id] of ids.entries()) await support.user(id).remember(`Has number ${at}.`);

  const listed = await Array.fromAsync(support.users({ limit: 4 }));
  assert.deepEqual(
    listed.map((it) => it.id),
    [...ids.toReversed(), ...before.map((it) => it.id)],
  );
  const first = await support.users({ limit: 4 });
  assert.deepEqual((await support.users({ limit: 4, cursor: first.next_cursor! })).items, listed.slice(4, 8));
  for (const [at, id] of ids.entries()) {
    assert.deepEqual(await texts(support.user(id)), [`Has number ${at}.`]);
    assert.equal((await support.forgetUser(id)).notes, 1);
  }
  assert.deepEqual(await Array.fromAsync(support.users()), before);
});

test("a missing id, a stray path or broken text sends nothing", async () => {
  let sent = 0;
  const watched = connect({ fetch: (url, init) => (sent++, fetch(url, init)) });
  for (const id of [undefined, null, "", 7, {}, ["a"], "\ud83d"] as string[]) {
    assert.throws(() => watched.user(id), invalid);
    assert.throws(() => new Wellkept({ url, token: "t" }).space(id), invalid);
    await assert.rejects(watched.forgetUser(id), invalid);
    await assert.rejects(watched.userToken(id), invalid);
    await assert.rejects(watched.delete(id), invalid);
  }
  for (const path of ["../space", "a/../../space", ".", "/a"]) await assert.rejects(watched.delete(path), invalid);
  // @ts-expect-error
  await assert.rejects(watched.user("a").search("plan", { user: undefined }), invalid);
  // @ts-expect-error
  await assert.rejects(watched.user("a").log("thread", "hello"), invalid);
  await assert.rejects(watched.remember("Smiles 🙂".slice(0, -1)), { message: /`text` holds half/ });
  assert.equal(sent, 0);
});

test("a misspelt option fails to compile, and fails to run", async () => {
  // @ts-expect-error
  await assert.rejects(support.search("plan", { userId: "a" }), invalid);
  // @ts-expect-error
  await assert.rejects(support.remember("Is a.", { user: "a" }), invalid);
  // @ts-expect-error
  await assert.rejects(support.user("a").write("plan", "Pro.", { ifRevision: 0 }), invalid);
});

test("an export has every page", async () => {
  const user = support.user("talker");
  const said = Array.from({ length: 501 }, (_, at) => `Line ${at}.`);
  await user.log(
    "long",
    said.map((content) => ({ role: "user", content })),
  );
  assert.deepEqual(await texts(user), said);
});

test("a user's token reaches that user alone, until they are forgotten", async () => {
  await support.user("neighbour").remember("Lives in Oslo.");
  const { token } = await support.userToken("holder", { expires: "15min" });
  const own = connect({ token });
  await own.remember("Lives in Lima.");
  assert.deepEqual(await texts(support.user("holder")), ["Lives in Lima."]);
  const { text } = await own.context("Who lives where, and how long do refunds take?");
  assert.deepEqual(
    ["Lima", "five days", "Oslo"].map((it) => text.includes(it)),
    [true, true, false],
  );
  for (const call of [() => own.user("neighbour").list(), () => own.users(), () => own.userToken("neighbour")]) {
    await assert.rejects(call, { code: "forbidden", status: 403 });
  }
  await support.forgetUser("holder");
  await assert.rejects(own.list(), { code: "unauthenticated", status: 401 });
});

test("bad settings are refused at once, and the token is never shown", () => {
  const token = process.env.WELLKEPT_TOKEN!;
  const bad = [
    { url: undefined },
    { url: "localhost:8765" },
    { url: `${url}?a=b` },
    { token: undefined },
    { timeout: 0 },
  ];
  for (const options of [
    ...bad,
    { retries: NaN },
    { token: `${token}\nx` },
    { url: url.replace("//", `//a:${token}@`) },
  ]) {
    assert.throws(
      () => connect(options),
      (it: WellkeptError) => it.code === "invalid" && !inspect(it).includes(token),
    );
  }
  assert.ok(!inspect(support, { depth: null, showHidden: true }).includes(token));
});
