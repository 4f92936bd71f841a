// What every page shares. Nothing here renders a note: all HTML comes from the server.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

/** Single keys, unless someone is typing or a dialog is open. */
export function onKey(handle) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey || $("dialog[open]")) return;
    if (handle(event.key, event)) event.preventDefault();
  });
}

export async function fetchPage(address, options) {
  const response = await fetch(address, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Put another page's element in the place of this page's. Says whether it had one. */
export function take(page, id) {
  const fresh = page.getElementById(id);
  if (fresh) document.getElementById(id).replaceChildren(...fresh.childNodes);
  return Boolean(fresh);
}

onKey((key) => {
  const step = { j: 1, k: -1 }[key];
  const rows = $$("[data-row]:not([hidden])");
  if (step && rows.length) {
    const at = rows.findIndex((row) => row.contains(document.activeElement));
    const row = rows[Math.max(0, Math.min(at + step, rows.length - 1))];
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
    return true;
  }
  const control = $$("[data-key]").find((it) => it.dataset.key === key);
  control?.[control.href ? "click" : "focus"]();
  return control;
});

on("keydown", "form", (form, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("[data-submits]", form)?.click();
  if (event.key === "Escape") event.target.blur();
  if (event.key === "ArrowDown" && event.target.type === "search") $(form.dataset.finds ? "#choices a" : "[data-row]")?.focus();
});

// The second click of a double click may land on another button, or on the next page, and so counts for nothing.
on("click", "form[method=post] button:not([type=button])", (_, event) => event.detail > 1 && event.preventDefault());

// The server does a form once, but sending it again would drop the first answer, which may show a token just once.
let sent = { form: null, at: 0 };
on("submit", "form[method=post]:not([data-decides])", (form, event) => {
  const wait = form.elements.do?.value === "export" ? 700 : 10000; // A download leaves the page as it is.
  if (sent.form === form && event.timeStamp - sent.at < wait) event.preventDefault();
  else sent = { form, at: event.timeStamp };
});

// Back gives a form what was typed in it together with the state that it was typed against, never one without the other.
const kept = (form) => $$("[name]:not(button, [type=password], [type=file])", form);
const identity = (form) => JSON.stringify([form.elements.csrf.value, form.elements.id?.value, kept(form).map((it) => it.name)]);
on("input", "form[method=post]:has([name^=was_], textarea)", (form) => {
  const draft = { form: identity(form), values: kept(form).map((it) => [it.value, it.checked]) };
  sessionStorage.clear();
  sessionStorage.setItem(location.href, JSON.stringify(draft));
});
addEventListener("pageshow", () => {
  sent = { form: null, at: 0 };
  if (performance.getEntriesByType("navigation")[0]?.type !== "back_forward") {
    if (!$(".sidebar")) sessionStorage.clear(); // Signed out.
    else if (!$("[role=alert]")) sessionStorage.removeItem(location.href);
    return;
  }
  const draft = JSON.parse(sessionStorage.getItem(location.href));
  const form = draft && $$("form[method=post]").find((it) => identity(it) === draft.form);
  if (!form) return;
  for (const [at, field] of kept(form).entries()) {
    [field.value, field.checked] = draft.values[at];
    field.dispatchEvent(new Event("input"));
  }
  form.closest("details")?.setAttribute("open", "");
});

// Something that the server is still at, such as a webhook's test.
setInterval(async () => {
  const id = !$("dialog[open]") && $("[data-refreshes]")?.dataset.refreshes;
  const page = id && (await fetchPage("").catch(() => null));
  if (page) take(page, id);
}, 1000);

// Search as you type.
let asking;
on("input", "form[data-instant]", async (form) => {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  await new Promise((resume) => setTimeout(resume, 90));
  const address = `${form.action}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
  const page = await fetchPage(address, { signal }).catch(() => null);
  if (!page || signal.aborted) return;
  if (take(page, form.dataset.instant)) history.replaceState(null, "", address);
  else location.assign(address);
});

// The space switcher.
let finding;
on("input", "form[data-finds]", async (form) => {
  finding?.abort();
  const { signal } = (finding = new AbortController());
  await new Promise((resume) => setTimeout(resume, 90));
  const page = await fetchPage(`${form.action}/choices?${new URLSearchParams(new FormData(form))}`, { signal }).catch(() => null);
  if (page && !signal.aborted) take(page, form.dataset.finds);
});
on("click", "html", (_, event) => event.target.closest(".switcher") || $(".switcher")?.removeAttribute("open"));
on("keydown", ".switcher", (switcher, event) => {
  if (event.key !== "Escape") return;
  switcher.open = false;
  $("summary", switcher).focus();
});
for (const current of $$(":is(.areas, .tabs) [aria-current]")) {
  const strip = current.parentElement;
  strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.clientWidth) / 2;
}

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "[data-dismisses]", (button) => button.parentElement.remove());
on("click", "[data-copies]", async (button) => {
  const field = document.getElementById(button.dataset.copies);
  field.select();
  if (!navigator.clipboard) return; // Plain HTTP has none, and the text is left selected.
  await navigator.clipboard.writeText(field.value);
  button.textContent = "Copied";
});

for (const counter of $$(".counter")) {
  const field = document.getElementById(counter.htmlFor.value);
  const { limit, unit } = counter.dataset;
  const count = () => {
    const size = unit === "bytes" ? new Blob([field.value]).size : [...field.value].length;
    counter.value = `${size.toLocaleString("en")} of ${Number(limit).toLocaleString("en")} ${unit}`;
    counter.classList.toggle("over", size > limit);
  };
  field.addEventListener("input", count);
  count();
}

on("click", "[data-previews]", async (button) => {
  const previewing = button.dataset.previews === "true";
  if (previewing) {
    const body = new URLSearchParams({ ...Object.fromEntries(new FormData(button.form)), do: "preview" });
    const page = await fetchPage("", { method: "POST", body }).catch(() => null);
    const refused = !page || $("main", page);
    $("#preview").replaceChildren(...(refused ? ["No preview: the server is away, or you were signed out."] : page.body.childNodes));
  }
  for (const tab of $$("[data-previews]")) tab.ariaPressed = tab === button;
  $("#preview").hidden = !previewing;
  $("#body").hidden = previewing;
});

let changes, soon;

async function recount() {
  soon = null; // A change that comes during this request needs one of its own.
  const { pending } = await fetch($(".sidebar").dataset.count).then((it) => it.json()).catch(() => ({}));
  if (pending === undefined) return;
  Object.assign($("#waiting"), { textContent: pending, hidden: !pending });
  document.dispatchEvent(new CustomEvent("waiting", { detail: pending }));
}

// A browser gives one host six connections, so only a tab that is in sight listens.
function listen() {
  changes?.close();
  if (document.hidden || !$(".sidebar")) return;
  changes = new EventSource($(".sidebar").dataset.live);
  changes.onopen = changes.onmessage = () => (soon ??= setTimeout(recount, 100));
}
document.addEventListener("visibilitychange", listen);
listen();
