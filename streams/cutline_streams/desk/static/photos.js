// Loads photos through the desk, a few at a time: a browser opens only six connections to it, and
// a slow image host must never hold up a decision.
const MOST_KEPT = 200;
const FAILED = "This photo could not be loaded.";
const kept = new Map();

class Lane {
  constructor(width) {
    this.free = width;
    this.waiting = [];
    this.running = new Map();
  }

  add(image) {
    if (kept.has(image.dataset.photo)) return show(image, kept.get(image.dataset.photo));
    this.waiting.push(image);
    this.next();
  }

  // Stop loading for images that have left the page.
  prune() {
    for (const [image, controller] of this.running) if (!image.isConnected) controller.abort();
  }

  async next() {
    this.waiting = this.waiting.filter((image) => image.isConnected);
    if (!this.free || !this.waiting.length) return;
    const [image, controller] = [this.waiting.shift(), new AbortController()];
    this.free--;
    this.running.set(image, controller);
    show(image, await fetchPhoto(image.dataset.photo, controller.signal));
    this.running.delete(image);
    this.free++;
    this.next();
  }
}

async function fetchPhoto(path, signal) {
  try {
    const response = await fetch(path, { signal });
    const note = response.headers.get("Cutline-Note") ?? FAILED;
    if (response.status !== 200) return { note };
    const photo = { url: URL.createObjectURL(await response.blob()), note };
    kept.set(path, photo);
    if (kept.size > MOST_KEPT) {
      const [oldest, { url }] = kept.entries().next().value;
      URL.revokeObjectURL(url);
      kept.delete(oldest);
    }
    return photo;
  } catch {
    return { note: FAILED };
  }
}

function show(image, { url, note }) {
  if (url) image.src = url;
  const figure = image.closest("figure");
  if (!figure) return;
  figure.classList.toggle("absent", !url);
  figure.querySelector("figcaption").textContent = note ?? "";
}

const [large, small] = [new Lane(2), new Lane(2)];
const inView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    inView.unobserve(target);
    small.add(target);
  }
});

export function loadCardPhotos(card) {
  large.prune();
  for (const where of [".side > .photo", ".album"]) {
    for (const image of card.querySelectorAll(`${where} img:not([src], [data-asked])`)) {
      image.dataset.asked = "";
      large.add(image);
    }
  }
}

export function loadThumbnail(row) {
  small.prune();
  const image = row.querySelector("img");
  if (image && kept.has(image.dataset.photo)) small.add(image);
  else if (image) inView.observe(image);
}

// Loads the photos of a row's case ahead of time, so that the next case opens at once.
export function loadAhead(row) {
  const paths = row?.querySelector("img")?.dataset.ahead.split(" ") ?? [];
  const images = paths.map((photo) => {
    const image = new Image();
    image.dataset.photo = photo;
    return image;
  });
  document.querySelector("#ahead").replaceChildren(...images);
  large.prune();
  images.forEach((image) => large.add(image));
}
