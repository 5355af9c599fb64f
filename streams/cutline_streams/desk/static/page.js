// What the desk's parts share: asking the server, telling the moderator, and showing times.
export const $ = (selector) => document.querySelector(selector);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export async function ask(path, body) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    const signal = AbortSignal.timeout(path === "pulse" ? 10_000 : 60_000);
    response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body), signal });
  } catch {
    throw new Error("The desk does not answer.");
  }
  if (response.ok) return response.json();
  const isText = response.headers.get("Content-Type")?.startsWith("text/plain");
  const said = isText ? await response.text() : `The desk answered with status ${response.status}.`;
  const message = response.status === 401 ? "You are signed out. Reload the page to sign in." : said;
  throw Object.assign(new Error(message), { status: response.status });
}

let toastTimer;
export function toast(text, { failed = false, undo = false } = {}) {
  $("#toast span").textContent = text;
  $("#toast button").hidden = !undo;
  $("#toast").classList.toggle("failed", failed);
  $("#toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), failed ? 12_000 : 6000);
}

export function showTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const minutes = Math.floor((Date.now() - date) / 60_000);
    time.title = date.toLocaleString();
    if (minutes < -5 || minutes >= 48 * 60) time.textContent = date.toLocaleDateString("en-GB", { dateStyle: "medium" });
    else if (minutes >= 60) time.textContent = `${Math.floor(minutes / 60)} h ago`;
    else time.textContent = minutes < 1 ? "just now" : `${minutes} min ago`;
  }
}
