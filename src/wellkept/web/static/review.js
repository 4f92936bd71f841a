// Review with one key for each decision. A card goes at once, and comes back if the server refuses.

const { $, $$, fetchPage, on, onKey, take } = await import(`./app.js${new URL(import.meta.url).search}`);

const cards = () => $$(".proposal:not([hidden])");
const box = (card) => $("[type=checkbox]", card);
const chosen = () => cards().filter((card) => box(card)?.checked);
const start = () => cards()[0]?.focus({ preventScroll: true });

function tally() {
  if (!$("#all")) return;
  const count = chosen().length;
  $("#selected").textContent = count ? `${count} selected` : "Select all";
  Object.assign($("#all"), { checked: count > 0 && count === cards().length, indeterminate: count % cards().length > 0 });
}

on("change", "#all", ({ checked }) => cards().forEach((card) => (box(card).checked = checked)));
on("change", "#queue", tally);

onKey((key, event) => {
  const card = document.activeElement.closest(".proposal");
  const bulk = chosen().length > 0 && { c: "confirm", r: "reject" }[key];
  const control = bulk
    ? $(`#bulk [value=${bulk}]`)
    : key === "a"
      ? $("#all")
      : card && (key === "x" ? box(card) : $$("[data-on]", card).find((it) => it.dataset.on === key));
  if (!event.repeat) control?.click(); // A key held down must not decide what nobody has read.
  return control;
});

let decisions = Promise.resolve();
let open = 0;

on("submit", "[data-decides]", (form, event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const before = cards();
  const going = before.filter((card) => body.getAll("target").includes(card.dataset.target));
  if (!going.length) return;
  $("#problem").replaceChildren();
  body.set("target", going.map((card) => card.dataset.target).join(" "));
  going.forEach((card) => (card.hidden = true));
  (before.slice(before.indexOf(going[0])).find((card) => !card.hidden) ?? cards().at(-1))?.focus();
  tally();
  open += 1;
  decisions = decisions.then(() => decide(body, going));
});

async function decide(body, going) {
  const page = await fetchPage("", { method: "POST", body }).catch(() => null);
  open -= 1;
  if (!page?.getElementById("queue")) return location.reload();
  take(page, "notice");
  if ($("[role=alert]", page)) {
    take(page, "problem");
    going.forEach((card) => (card.hidden = false));
    going[0].focus({ preventScroll: true });
    $("#problem").scrollIntoView({ block: "center" });
    return tally();
  }
  going.forEach((card) => card.remove());
  if (!open && !cards().length) take(page, "queue");
}

// New proposals fill an empty queue, but never move one that somebody is reading.
document.addEventListener("waiting", async ({ detail: pending }) => {
  if (pending && $("#queue .empty")) take(await fetchPage(""), "queue");
});

start();
