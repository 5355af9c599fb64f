// The list of cases. Its order holds still until the moderator asks for the new ones.
import { $, ask, counted, showTimes } from "./page.js";
import { loadThumbnail } from "./photos.js";

export const queue = {
  rows: new Map(),
  query: { view: "open" },
  clock: 0,
  readers: {},
  selected: null,
  asked: 0,

  // Gives false if a later request has overtaken this one.
  async load({ more = false } = {}) {
    if (more && this.loading) return this.loading.then(() => false, () => false);
    const ticket = ++this.asked;
    const query = more ? this.query : { ...Object.fromEntries(new FormData($("#filters"))), view: this.query.view };
    const loading = (this.loading = ask("cases", { query, listed: more ? [...this.rows.keys()] : [] }));
    const page = await loading.finally(() => this.loading === loading && (this.loading = null));
    if (ticket !== this.asked) return false;
    if (!more) {
      Object.assign(this, { query, clock: page.clock });
      this.rows.clear();
      $("#rows").replaceChildren();
      $("#scroller").scrollTop = 0;
      $("#new").hidden = true;
      this.offerLanguages(page.languages);
    }
    page.rows.forEach((row) => this.put(row));
    this.setTotal(page.total);
    $("#more").hidden = !page.more;
    return true;
  },

  offerLanguages(languages) {
    const select = $("[name=language]");
    for (const [name, code] of languages) {
      if (![...select.options].some((option) => option.value === code)) select.add(new Option(name, code));
    }
  },

  setTotal(total) {
    this.total = total;
    $("#total").textContent = counted(total, "case");
  },

  belongs(state) {
    return this.query.view === "open" ? state === "open" : state === "upheld" || state === "overturned";
  },

  // Add a row at the end or before another, or redraw it where it is.
  put(row, before) {
    let link = this.rows.get(row.id)?.link;
    if (!link) {
      link = Object.assign(document.createElement("a"), { className: "row", href: `#${encodeURIComponent(row.id)}` });
      link.dataset.id = row.id;
      const item = document.createElement("li");
      item.append(link);
      $("#rows").insertBefore(item, this.rows.get(before)?.link.parentElement ?? null);
    }
    link.innerHTML = row.html;
    link.classList.toggle("left", !this.belongs(row.state));
    this.rows.set(row.id, { link, stamp: row.stamp });
    this.mark(row.id, link);
    showTimes(link);
    loadThumbnail(link);
  },

  // A case that no longer belongs here leaves, but not while it is being read.
  update(row) {
    if (!this.rows.has(row.id)) return;
    if (this.belongs(row.state) || row.id === this.selected) this.put(row);
    else this.remove(row.id);
  },

  remove(id) {
    if (!this.rows.has(id)) return;
    this.rows.get(id).link.parentElement.remove();
    this.rows.delete(id);
    this.setTotal(Math.max(this.total - 1, 0));
  },

  select(id) {
    const before = this.selected;
    this.selected = id;
    if (before !== id && this.rows.get(before)?.link.matches(".left")) this.remove(before);
    this.setReaders(this.readers);
    this.rows.get(id)?.link.scrollIntoView({ block: "nearest" });
  },

  setReaders(readers) {
    this.readers = readers;
    for (const [id, { link }] of this.rows) this.mark(id, link);
  },

  // Only the selected row is a stop for Tab, so that the case is one Tab away.
  mark(id, link) {
    link.ariaCurrent = id === this.selected ? "true" : null;
    link.tabIndex = id === this.selected || !this.rows.has(this.selected) ? 0 : -1;
    if (this.readers[id]) link.dataset.readers = this.readers[id][0];
    else delete link.dataset.readers;
  },

  ids() {
    return [...$("#rows").querySelectorAll(".row")].map((link) => link.dataset.id);
  },

  // The case to turn to next: one that no colleague has open, if there is any.
  nextFree(after) {
    const ids = this.ids();
    const at = ids.indexOf(after);
    const others = [...ids.slice(at + 1), ...ids.slice(0, Math.max(at, 0))];
    return others.find((id) => !this.readers[id]) ?? others[0] ?? null;
  },
};
