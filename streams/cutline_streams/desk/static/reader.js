// The case that is being read, and the bar in which it is decided.
import { $, ask, showTimes } from "./page.js";
import { loadCardPhotos } from "./photos.js";

export const reader = {
  shown: null, // Null while a case loads, so that no key can decide one that has not been seen.
  wanted: null,
  parts: new Map(),
  asked: 0,

  say(text) {
    this.asked++;
    this.shown = this.wanted = null;
    $("#case").replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
    $("#actions").hidden = true;
    $("#viewer").close();
    document.body.classList.remove("reading");
  },

  async open(id, verdictId = null) {
    if (id !== this.wanted) $("#note").value = "";
    Object.assign(this, { shown: null, wanted: id });
    const found = await this.fetch(id, verdictId);
    if (!found) return;
    this.parts.clear();
    this.draw(found);
    $("#case").scrollTop = 0;
  },

  async refresh() {
    const found = this.shown && (await this.fetch(this.shown.id, this.shown.verdict_id));
    if (found) this.draw(found);
  },

  async fetch(id, verdictId) {
    const ticket = ++this.asked;
    try {
      const found = await ask("case", { case_id: id, verdict_id: verdictId });
      return ticket === this.asked ? found : null;
    } catch (error) {
      if (ticket === this.asked && (error.status === 404 || !this.shown)) this.say(error.message);
      return null;
    }
  },

  // Only the parts that have changed are replaced, so the rest keeps its place and selection.
  draw(found) {
    const fresh = Object.assign(document.createElement("template"), { innerHTML: found.html }).content;
    const parts = new Map([...fresh.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part.outerHTML]));
    const sameLayout = String([...parts.keys()]) === String([...this.parts.keys()]);
    const sameWords = parts.get("comparison") === this.parts.get("comparison");
    if (!sameWords) $("#viewer").close();
    if (!sameLayout) $("#case").replaceChildren(fresh);
    for (const [name, html] of sameLayout ? parts : []) {
      if (html !== this.parts.get(name)) replace($(`#case [data-part=${name}]`), fresh.querySelector(`[data-part=${name}]`));
    }
    Object.assign(this, { parts, shown: found });
    if (!sameWords) scrollToMarks($("#case"));
    loadCardPhotos($("#case"));
    const decided = found.state === "upheld" || found.state === "overturned";
    $("#status").innerHTML = found.status;
    $("#actions").classList.toggle("decided", decided);
    $("#actions").classList.toggle("decidable", !decided && found.verdict_id !== null);
    $("#actions").hidden = false;
    showTimes($("#reader"));
  },

  setReaders(readers) {
    const names = (readers[this.wanted] ?? []).map((name) => `\u2068${name}\u2069`);
    const text = names.length ? `${names.join(", ")} also ${names.length > 1 ? "have" : "has"} this case open` : "";
    if ($("#readers").textContent !== text) $("#readers").textContent = text;
  },
};

function replace(old, fresh) {
  const scrolled = old.querySelector("ul")?.scrollTop ?? 0;
  old.replaceWith(fresh);
  fresh.querySelector("ul")?.scrollTo(0, scrolled);
}
