// What a card does on both the desk and the report: blur, enlarge, and point at a claim.
// It runs before the page is drawn, so that a photo that should be blurred is never seen sharp.
const root = document.documentElement;

// A browser may refuse storage to a page that was opened from a file.
function remembered(name, value) {
  try {
    if (value !== undefined) localStorage.setItem(`cutline.${name}`, value);
    return localStorage.getItem(`cutline.${name}`);
  } catch {
    return value;
  }
}

function setBlur(on) {
  root.classList.toggle("blurred", on);
  document.querySelector("#blur")?.setAttribute("aria-pressed", on);
  for (const frame of document.querySelectorAll(".revealed")) frame.classList.remove("revealed");
}

function toggleBlur() {
  const on = !root.classList.contains("blurred");
  remembered("blur", String(on));
  setBlur(on);
}

// The key as a Latin keyboard would give it, or nothing while a person types or a dialog is open.
function shortcut(event) {
  const busy = event.target.matches("input, select") || document.querySelector("dialog[open]");
  if (busy || event.ctrlKey || event.metaKey || event.altKey) return "";
  const [, letter, digit] = event.code.match(/^Key(.)$|^Digit(.)$/) ?? [];
  if (digit && !event.shiftKey) return digit;
  const key = letter && /[^ -~]/.test(event.key) ? letter : event.key;
  return key.length === 1 ? key.toLowerCase() : key;
}

// A long caption opens at its first accused words.
function scrollToMarks(card) {
  for (const quote of card.querySelectorAll("blockquote")) {
    const mark = quote.querySelector(".disputed, .doubted");
    if (mark) quote.scrollTop = mark.offsetTop - quote.clientHeight / 2;
  }
}

const viewer = {
  frames: [],
  index: 0,
  // A blurred photo is revealed first, and enlarged only when it is asked for again.
  open(frame) {
    if (frame.matches(".blurred .frame:not(.revealed)")) return frame.classList.add("revealed");
    const loaded = [...frame.closest(".card").querySelectorAll(".frame:has(img[src])")];
    const isSmall = (each) => Boolean(each.closest(".album"));
    this.frames = loaded.sort((a, b) => isSmall(a) - isSmall(b));
    this.index = this.frames.indexOf(frame);
    this.step(0);
    document.querySelector("#viewer").showModal();
  },
  step(by) {
    this.index = (this.index + by + this.frames.length) % this.frames.length;
    const frame = this.frames[this.index];
    const { src, alt } = frame.querySelector("img");
    const note = frame.nextElementSibling.textContent;
    Object.assign(document.querySelector("#viewer img"), { src, alt, className: "" });
    document.querySelector("#viewer b").textContent = note ? `${alt}. ${note}` : alt;
  },
  zoom({ target, offsetX, offsetY }) {
    const [x, y] = [offsetX / target.clientWidth, offsetY / target.clientHeight];
    const box = target.parentElement;
    target.classList.toggle("zoomed");
    box.scrollTo(x * box.scrollWidth - box.clientWidth / 2, y * box.scrollHeight - box.clientHeight / 2);
  },
};

function pointAt({ target }) {
  const claim = target.closest?.("[data-claims]")?.dataset.claims.split(" ")[0];
  for (const part of document.querySelectorAll(".lit")) part.classList.remove("lit");
  const parts = claim ? target.closest(".card")?.querySelectorAll(`[data-claims~="${claim}"]`) : [];
  for (const part of parts ?? []) part.classList.add("lit");
}

document.addEventListener("mouseover", pointAt);
document.addEventListener("focusin", pointAt);
document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("#blur")) toggleBlur();
  else if (target.closest(".frame")) viewer.open(target.closest(".frame"));
  else if (target.matches("#viewer [data-step]")) viewer.step(Number(target.dataset.step));
  else if (target.matches("#viewer [data-close]")) target.closest("dialog").close();
  else if (target.matches("#viewer img")) viewer.zoom(event);
});
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && document.querySelector("#viewer").open) viewer.step(step);
  else if (shortcut(event) === "b") toggleBlur();
});
// A frame takes its photo's shape, so that a region lies on the right part of it.
document.addEventListener("load", ({ target }) => {
  target.closest?.(".frame")?.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight);
}, true);

const restoreBlur = () => setBlur(remembered("blur") === "true");
for (const moment of ["DOMContentLoaded", "pageshow", "storage"]) addEventListener(moment, restoreBlur);
restoreBlur();
root.dataset.theme = remembered("theme") ?? "";
