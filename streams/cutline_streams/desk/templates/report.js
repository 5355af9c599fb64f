const cases = [...document.querySelectorAll(".case")];
const chips = [...document.querySelectorAll(".chip")];
const search = document.querySelector("[type=search]");
const searchable = new Map(
  cases.map((card) => {
    const parts = [...card.querySelectorAll("blockquote, .why, footer")];
    return [card, parts.map((part) => part.textContent).join(" ").toLowerCase()];
  }),
);

function filter() {
  const pressed = chips.filter((chip) => chip.ariaPressed === "true");
  const words = search.value.toLowerCase().split(/\s+/);
  const passes = (card, name) => {
    const wanted = pressed.filter((chip) => chip.dataset.filter === name);
    return !wanted.length || wanted.some((chip) => chip.value === card.dataset[name]);
  };
  for (const card of cases) {
    const found = words.every((word) => searchable.get(card).includes(word));
    card.hidden = !(found && passes(card, "kind") && passes(card, "status"));
  }
  const count = cases.filter((card) => !card.hidden).length;
  document.querySelector("#shown").textContent = `${count.toLocaleString("en")} shown`;
  document.querySelector("#none").hidden = count > 0;
}

function light(card, claim) {
  for (const part of card.querySelectorAll("[data-claims]")) {
    part.classList.toggle("lit", part.dataset.claims.split(" ").includes(claim));
  }
}

for (const card of cases) {
  const strongest = card.querySelector(".region")?.dataset.claims;
  const follow = ({ target }) => {
    light(card, target.closest("[data-claims]")?.dataset.claims.split(" ")[0] ?? strongest);
  };
  light(card, strongest);
  card.addEventListener("mouseover", follow);
  card.addEventListener("focusin", follow);
  card.querySelector(".more")?.addEventListener("click", () => card.classList.add("open"));
}
for (const chip of chips) {
  chip.addEventListener("click", () => {
    chip.ariaPressed = String(chip.ariaPressed !== "true");
    filter();
  });
}
search.addEventListener("input", filter);
document.querySelector("#blur").addEventListener("change", ({ target }) => {
  document.body.classList.toggle("blurred", target.checked);
});
document.addEventListener("keydown", (event) => {
  if (event.target === search || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const visible = cases.filter((card) => !card.hidden);
    const next = visible[visible.indexOf(document.activeElement.closest(".case")) + step];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView();
  } else if (event.key === "/") {
    event.preventDefault();
    search.focus();
  }
});
filter();
