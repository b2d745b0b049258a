
// Keeps the panels fresh and sends the forms. All markup comes from the server, which escapes it.
// It is served after the report's lists.js, as one module.

const POLL_MS = 1000;
const MESSAGE_MS = 8000;
const SELECTION_MS = 15000;
const DOUBLE_CLICK_MS = 600;
// These hold what the user has done, which the server does not know.
const OWN_ATTRIBUTES = ["open", "hidden", "tabindex", "aria-busy"];
const token = new URLSearchParams(location.search).get("token");
let crawl = document.querySelector("meta[name=crawl]").content;
let known = [];
let polling = Promise.resolve();
let messageTimer;

async function call(path, query = {}, request = {}) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, request);
  } catch {
    throw new Error("The dashboard cannot be reached. Is `crawler dashboard` still running?");
  }
  if (response.status === 403) throw new Error(await response.text());
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || ""}`;

// Changes `old` in place, so that focus, typed text, scrolling and open details stay as the user left them.
function morph(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.className === "found") return; // filled by lists.js
  // A field that holds no edit follows the server, even if it was typed in before.
  const isUnedited = old.nodeName === "INPUT" && old.value === old.defaultValue;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (isUnedited && old.value !== old.defaultValue) old.value = old.defaultValue;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (node.className === "view") continue; // made by lists.js
    const key = keyOf(node);
    if (!spare.has(key)) spare.set(key, []);
    spare.get(key).push(node);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(keyOf(node))?.shift();
    if (match) morph(match, node);
    return match ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    // Moving a node drops its focus, so the others move around it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}

// Rows must not shift under a pointer that is about to click, nor vanish while they are being copied.
let pointerActiveUntil = 0;
let selectionHeldUntil = 0;
addEventListener("pointermove", () => (pointerActiveUntil = Date.now() + 3000));
document.addEventListener("selectionchange", () => (selectionHeldUntil = Date.now() + SELECTION_MS));
function isInUse(panel) {
  const { isCollapsed, anchorNode } = getSelection();
  const selectedRow = isCollapsed ? null : anchorNode.parentElement?.closest(".items > li");
  if (Date.now() < selectionHeldUntil && panel.contains(selectedRow)) return true;
  return Date.now() < pointerActiveUntil && panel.querySelector("li button:hover") !== null;
}

// By the second click of a double click, another row or the opposite button may be under the pointer.
let lastRowClick = { timeStamp: -Infinity };
addEventListener("click", (event) => {
  if (!event.detail || !event.target.matches("form button")) return;
  const isNear = Math.hypot(event.clientX - lastRowClick.clientX, event.clientY - lastRowClick.clientY) < 10;
  if (event.detail > 1 || (isNear && event.timeStamp - lastRowClick.timeStamp < DOUBLE_CLICK_MS)) event.preventDefault();
  else if (event.target.closest("li")) lastRowClick = event;
});

// Returns whether every panel could be shown.
function show(panels, { force = false } = {}) {
  let allShown = true;
  for (const markup of panels) {
    const template = document.createElement("template");
    template.innerHTML = markup;
    const fresh = template.content.firstElementChild;
    const old = document.getElementById(fresh.id);
    if (!old) continue;
    if (!force && isInUse(old)) {
      allShown = false;
      continue;
    }
    const focused = document.activeElement;
    const card = focused?.closest(".card");
    morph(old, fresh);
    for (const each of [old, ...old.querySelectorAll(".card")]) if (each.matches(".card")) updateLists(each);
    if (card && !focused.isConnected) {
      card.tabIndex = -1;
      card.focus({ preventScroll: true });
    }
  }
  return allShown;
}

// One at a time, so that an old response never replaces a newer one.
function refresh() {
  polling = polling.then(async () => {
    let problem = "";
    try {
      const update = await call("panels", { known });
      const force = String(update.crawl) !== crawl;
      crawl = String(update.crawl);
      known = show(update.panels, { force }) ? update.known : known.filter((hash) => update.known.includes(hash));
      document.title = `${document.getElementById("name").textContent} · crawl`;
    } catch (error) {
      problem = error.message;
      Object.assign(document.querySelector("#state .pill"), { className: "pill failed", textContent: "Unknown" });
      known = [];
    }
    const offline = document.getElementById("offline");
    if (offline.textContent !== problem) offline.textContent = problem;
  });
  return polling;
}

function showMessage(text, cssClass, { stays = false } = {}) {
  const message = document.getElementById("message");
  message.textContent = text;
  message.parentElement.className = cssClass;
  clearTimeout(messageTimer);
  if (!stays) messageTimer = setTimeout(() => (message.textContent = ""), MESSAGE_MS);
}

addEventListener("keydown", (event) => event.key === "Escape" && showMessage("", ""));
document.getElementById("dismiss").addEventListener("click", () => showMessage("", ""));

addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  const { action, changesOnly } = form.dataset;
  const fields = [...form.elements].filter(
    (field) => field.name && (changesOnly === undefined || field.value !== field.defaultValue),
  );
  const sent = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  form.ariaBusy = "true";
  showMessage("Working…", "skipped", { stays: true });
  try {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(sent) };
    const result = await call(action, { crawl }, request);
    pointerActiveUntil = selectionHeldUntil = 0;
    show(result.panels, { force: true });
    // A lookup changes nothing, and its form must take the next one as soon as it has its answer.
    if (action !== "why") {
      await refresh();
      for (const field of fields) {
        if (field.nodeName === "INPUT" && field.value === sent[field.name]) field.value = field.defaultValue;
      }
    }
    showMessage(result.message, "done");
    setTimeout(refresh, POLL_MS / 4);
  } catch (error) {
    showMessage(error.message, "failed", { stays: true });
  } finally {
    form.ariaBusy = null;
  }
});

async function poll(wait) {
  if (!document.hidden) await refresh();
  setTimeout(poll, wait, POLL_MS);
}
poll(POLL_MS / 4);
