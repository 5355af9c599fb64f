// The report's filters, search and keys. It follows card.js in the same script.
addEventListener("DOMContentLoaded", () => {
  const cards = [...document.querySelectorAll(".card")];
  const chips = [...document.querySelectorAll(".chip")];
  const search = document.querySelector("[type=search]");
  const spellings = JSON.parse(search.dataset.spellings);
  // As `fold` in search.py.
  const fold = (text) =>
    text.normalize("NFKD").toUpperCase().toLowerCase().replace(/[\p{Mn}\p{Cf}]/gu, "")
      .replace(/[^ -~]/gu, (character) => (character === "ς" ? "σ" : (spellings[character] ?? character)));
  const words = new Map(
    cards.map((card) => {
      const parts = card.querySelectorAll("blockquote, .facts, .why p:last-child, .reposts li");
      return [card, fold([...parts].map((part) => part.textContent).join("\n"))];
    }),
  );

  function filter() {
    const pressed = chips.filter((chip) => chip.ariaPressed === "true");
    const terms = fold(search.value).split(/\s+/);
    const passes = (card, name) => {
      const wanted = pressed.filter((chip) => chip.dataset.filter === name);
      return !wanted.length || wanted.some((chip) => chip.value === card.dataset[name]);
    };
    for (const card of cards) {
      const found = terms.every((term) => words.get(card).includes(term));
      card.hidden = !(found && passes(card, "kind") && passes(card, "status"));
    }
    const count = cards.filter((card) => !card.hidden).length;
    document.querySelector("#shown").textContent = `${count.toLocaleString("en")} shown`;
    document.querySelector("#none").hidden = count > 0;
  }

  for (const chip of chips) {
    chip.addEventListener("click", () => {
      chip.ariaPressed = String(chip.ariaPressed !== "true");
      filter();
    });
  }
  search.addEventListener("input", filter);
  document.addEventListener("keydown", (event) => {
    const key = shortcut(event);
    if (key === "j" || key === "k") {
      const visible = cards.filter((card) => !card.hidden);
      const next = visible[visible.indexOf(document.activeElement.closest(".card")) + (key === "j" ? 1 : -1)];
      next?.focus({ preventScroll: true });
      next?.scrollIntoView();
    } else if (key === "/") {
      event.preventDefault();
      search.focus();
    }
  });
  // Whatever gets the focus scrolls clear of the bar, however many lines the bar has.
  const bar = document.querySelector("nav");
  new ResizeObserver(() => root.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
  addEventListener("pageshow", filter);
  filter();
  cards.forEach(scrollToMarks);
});
