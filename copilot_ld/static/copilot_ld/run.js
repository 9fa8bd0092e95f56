// Follows a run in progress, and reloads the page to show what it did.

const PAUSE_MS = 1000;
const panel = document.getElementById("run");

async function follow(url) {
  let shown = "";
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    // A server that is restarting will answer again.
    const response = await fetch(url).catch(() => null);
    if (!response || response.status >= 500) continue;
    const html = await response.text();
    const next = new DOMParser().parseFromString(html, "text/html").querySelector("[data-follow]");
    if (!next) return location.reload();
    if (html !== shown) panel.replaceChildren(next);
    shown = html;
  }
}

const active = panel.querySelector("[data-follow]");
if (active) follow(active.dataset.follow);
