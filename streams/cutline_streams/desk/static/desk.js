// The desk: what each key and button does, and the pulse that keeps the page up to date.
import { $, ask, counted, showTimes, toast } from "./page.js";
import { loadAhead } from "./photos.js";
import { queue } from "./queue.js";
import { reader } from "./reader.js";

const PULSE_MS = 1000;
const FEW_ROWS = 10;
const narrow = matchMedia("(max-width: 760px)");
const browser = remembered("browser") ?? remembered("browser", String(crypto.getRandomValues(new Uint32Array(2))));
const made = []; // This page's decisions, latest last, for undo.
let deciding = false;

const moderator = () => $("#name bdi").textContent;
const inAddress = () => decodeURIComponent(location.hash.slice(1));
const failed = (error) => toast(error.message, { failed: true });

async function select(id) {
  const hadFocus = document.activeElement.matches(".row");
  queue.select(id);
  history.replaceState(history.state, "", id ? `#${encodeURIComponent(id)}` : location.pathname);
  if (!id) return reader.say(emptyText());
  if (hadFocus) queue.rows.get(id)?.link.focus();
  document.body.classList.add("reading");
  const ids = queue.ids();
  if (!$("#more").hidden && ids.length - ids.indexOf(id) < FEW_ROWS) queue.load({ more: true }).catch(failed);
  await reader.open(id);
  reader.setReaders(queue.readers);
  if (queue.selected === id) loadAhead(queue.rows.get(queue.nextFree(id))?.link);
}

function emptyText() {
  const { search, basis, language, view } = queue.query;
  if (queue.rows.size) return "Choose a case.";
  if (search || basis || language) return "No case matches.";
  return view === "open" ? "The queue is clear. New alerts will appear here." : "No case has been decided yet.";
}

// On a phone the list and the case take turns, so no case opens by itself.
async function relist({ keep = false } = {}) {
  if (!(await queue.load())) return;
  if (keep && reader.wanted) return queue.select(reader.wanted);
  await select(narrow.matches ? null : queue.nextFree(null));
}

function step(by) {
  const ids = queue.ids();
  const next = ids[ids.indexOf(queue.selected) + by];
  if (next) return select(next);
}

async function showView(view) {
  document.body.dataset.view = view;
  for (const tab of document.querySelectorAll("nav [data-view]")) tab.ariaCurrent = String(tab.dataset.view === view);
  $("#summary").hidden = view !== "summary";
  await select(null);
  if (view === "summary") return ($("#summary").innerHTML = (await ask("summary", {})).html);
  queue.query = { ...queue.query, view };
  await relist();
}

// Gives the server's answer once the broker has the decision, or null if the desk refused it.
async function send(review) {
  if (!moderator()) return void askName();
  deciding = $("#actions").ariaBusy = true;
  try {
    return await ask("review", { ...review, name: moderator() });
  } catch (error) {
    const refused = error.status < 500;
    toast(refused ? error.message : `The decision is not confirmed. ${error.message}`, { failed: true });
    if (refused) return reader.refresh().then(() => null);
  } finally {
    deciding = $("#actions").ariaBusy = false;
  }
}

async function decide({ decision, reason: preset }) {
  const shown = reader.shown;
  if (decision === "undone") return undo(shown);
  if (deciding || !shown || !$("#actions").matches(".decidable")) return;
  const reason = [preset, $("#note").value.trim()].filter(Boolean).join(": ");
  const answer = await send({ case_id: shown.id, verdict_id: shown.verdict_id, seen: shown.seen, decision, reason });
  if (!answer) return;
  const ids = queue.ids();
  made.push({ id: shown.id, seen: answer.seen, before: ids[ids.indexOf(shown.id) + 1] });
  toast(`${decision === "upheld" ? "Upheld" : "Overturned"}${preset ? `: ${preset}` : ""}`, { undo: true });
  const stillThere = queue.selected === shown.id;
  if (stillThere && queue.query.view !== "open") return reader.refresh();
  const next = queue.nextFree(shown.id);
  if (queue.query.view === "open") queue.remove(shown.id);
  if (stillThere) await (next ? select(next) : relist());
}

async function undo(target) {
  if (deciding) return;
  if (!target) return toast("There is nothing to undo.");
  const answer = await send({ case_id: target.id, seen: target.seen, decision: "undone" });
  const own = made.findLastIndex((each) => each.id === target.id);
  if (own >= 0 && answer !== undefined) made.splice(own, 1);
  if (!answer) return;
  toast("Undone. The case is open again.");
  if (document.body.dataset.view === "summary") return showView("summary");
  if (queue.query.view === "open" && !queue.rows.has(target.id)) queue.setTotal(queue.total + 1);
  if (queue.query.view === "open" || queue.rows.has(target.id)) queue.put(answer.row, target.before);
  await select(target.id);
}

function askName() {
  $("#moderator").value = moderator();
  $("#naming").showModal();
}

async function pulse() {
  const { query, clock, asked } = queue;
  const stamps = Object.fromEntries([...queue.rows].map(([id, row]) => [id, row.stamp]));
  if (reader.shown) stamps[reader.shown.id] = reader.shown.stamp;
  const reading = document.hidden ? null : reader.wanted;
  const news = await ask("pulse", { browser, name: moderator(), reading, query, since: clock, stamps });
  for (const [view, count] of Object.entries(news.counts)) $(`nav [data-view=${view}] span`).textContent = count.toLocaleString("en");
  document.title = `${news.counts.open ? `(${news.counts.open.toLocaleString("en")}) ` : ""}Cutline desk`;
  $("#no-memory").hidden = news.memory;
  queue.setReaders(news.readers);
  reader.setReaders(news.readers);
  if (asked !== queue.asked || deciding || !clock) return news.trouble;
  for (const row of news.changed) if (row.stamp !== queue.rows.get(row.id)?.stamp) queue.update(row);
  news.gone.forEach((id) => queue.remove(id));
  if ([...news.gone, ...news.changed.map((row) => row.id)].includes(reader.shown?.id)) await reader.refresh();
  if (!(query.search || query.basis || query.language)) queue.setTotal(news.counts[query.view] - news.new);
  const label = `Show ${counted(news.new, "new case")}`;
  if ($("#new").textContent !== label) $("#new").textContent = label;
  $("#new").hidden = !news.new;
  const listing = document.body.dataset.view !== "summary";
  if (listing && !queue.rows.size && (news.new || !$("#more").hidden)) await relist({ keep: true });
  return news.trouble;
}

// The first pulse tells who is reading what, so that this page starts on a case of its own.
async function start() {
  const linked = inAddress();
  await (linked ? queue.load().then(() => select(linked)) : relist());
}

async function keepUp() {
  let trouble;
  try {
    trouble = await pulse();
    if (!queue.clock) await start();
  } catch (error) {
    trouble = error.message;
  }
  if ($("#trouble").textContent !== (trouble ?? "")) $("#trouble").textContent = trouble ?? "";
  $("#trouble").hidden = !trouble;
  setTimeout(keepUp, PULSE_MS);
}

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = remembered("theme", isDark ? "light" : "dark");
}

// A case opened on a phone gets an entry in the history, so that Back returns to the list.
function openRow(row, event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (narrow.matches) history.pushState("reading", "");
  return select(row.dataset.id);
}

const clicks = {
  ".row": openRow,
  "nav [data-view]": (tab) => showView(tab.dataset.view),
  "[data-decision]": (button, event) => event.detail < 2 && decide(button.dataset),
  "[data-verdict]": (button) => reader.open(reader.wanted, button.dataset.verdict),
  "#toast button": () => undo(made.at(-1)),
  "#new": () => relist({ keep: true }),
  "#more": () => queue.load({ more: true }),
  "#back": () => (history.state ? history.back() : select(null)),
  "#theme": switchTheme,
  "#help": () => $("#keys").showModal(),
  "#name": askName,
};
const keys = {
  j: () => step(1),
  k: () => step(-1),
  z: () => undo(reader.shown && $("#actions").matches(".decided") ? reader.shown : made.at(-1)),
  r: () => $("#note").focus(),
  e: () => $("#case .frame:has(img[src])")?.click(),
  n: () => relist({ keep: true }),
  "/": () => $("[name=search]").select(),
  "?": () => $("#keys").showModal(),
};
const attempt = async (action) => {
  try {
    await action();
  } catch (error) {
    failed(error);
  }
};

document.addEventListener("click", (event) => {
  for (const [selector, action] of Object.entries(clicks)) {
    const target = event.target.closest(selector);
    if (target) return attempt(() => action(target, event));
  }
});
document.addEventListener("keydown", (event) => {
  const leaves = (event.key === "Escape" || event.key === "Enter") && !event.isComposing;
  if ((leaves && event.target.matches("#note, [name=search]")) || (event.key === "Escape" && event.target.matches("select"))) {
    event.preventDefault();
    return ($("#case").offsetParent ? $("#case").focus() : event.target.blur());
  }
  const key = shortcut(event);
  const button = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  const action = button ? () => decide(button.dataset) : keys[key];
  if (!action) return;
  event.preventDefault();
  // A key that is held down moves through the list, but never decides twice.
  if (!event.repeat || key === "j" || key === "k") attempt(action);
});

let typing;
$("#filters").addEventListener("submit", (event) => event.preventDefault());
$("#filters").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => attempt(relist), 150);
});
// A list that was chosen from with the pointer gives the keys back.
$("#filters").addEventListener("pointerdown", ({ target }) => {
  if (target.matches("select")) target.addEventListener("change", () => target.blur(), { once: true });
});
$("#naming form").addEventListener("submit", () => {
  $("#name bdi").textContent = remembered("name", $("#moderator").value.trim());
});
addEventListener("popstate", () => attempt(() => select(inAddress() || null)));
setInterval(() => showTimes(document), 30_000);

if (!$("#name").disabled) $("#name bdi").textContent = remembered("name") ?? moderator();
if (!moderator()) askName();
keepUp();
