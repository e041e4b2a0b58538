"use strict";
// The page is complete without this script. It only copies, shows and hides elements, and never builds markup.

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// On Back the browser puts old values into the controls, after this script has run and without an event of theirs.
function restoring(show) {
  show();
  addEventListener("pageshow", () => setTimeout(show));
}

function tables() {
  const fit = (frame) => frame.classList.toggle("fits", frame.firstElementChild.offsetWidth <= frame.offsetWidth);
  const watcher = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach((one) => fit(one.target))));
  for (const frame of all(".table")) {
    fit(frame);
    watcher.observe(frame);
  }
}

// A value that is cut short would read as another, so it is labelled whole or not at all.
function labels() {
  function fit(strip) {
    for (const term of all(".term", strip)) {
      const label = term.querySelector("text");
      const room = term.width.baseVal.value - label.x.baseVal[0].value;
      label.classList.toggle("cramped", label.getComputedTextLength() > room);
    }
  }
  for (const strip of all(".strip")) new ResizeObserver(() => fit(strip)).observe(strip.parentElement);
}

function quotes() {
  const popup = byId("popup");
  const body = byId("quotes");
  let owner = null;
  let pinned = false;
  let timer;

  function close() {
    clearTimeout(timer);
    owner?.setAttribute("aria-expanded", "false");
    owner?.removeAttribute("aria-describedby");
    owner = null;
    pinned = false;
    popup.hidden = true;
  }

  function open(citation) {
    clearTimeout(timer);
    if (citation === owner) return;
    close();
    owner = citation;
    owner.setAttribute("aria-expanded", "true");
    owner.setAttribute("aria-describedby", popup.id);
    const cards = citation.dataset.quotes.split(" ").map((id) => byId(id).cloneNode(true));
    for (const card of cards) card.removeAttribute("id");
    body.replaceChildren(...cards);
    popup.hidden = false;
    body.scrollTop = 0;
    place();
  }

  function place() {
    if (!owner) return;
    const at = owner.getBoundingClientRect();
    // It goes on the side that has room for it, or else on the roomier side, and is cut to fit.
    const [over, under] = [at.top - 16, innerHeight - at.bottom - 16];
    popup.style.maxHeight = "";
    const above = popup.offsetHeight > under && over > under;
    popup.style.maxHeight = `${Math.min(popup.offsetHeight, above ? over : under)}px`;
    const within = (wanted, room) => `${Math.max(8, Math.min(wanted, room - 8))}px`;
    const top = above ? at.top - popup.offsetHeight - 8 : at.bottom + 8;
    popup.style.left = within(at.left - 60, root.clientWidth - popup.offsetWidth);
    popup.style.top = within(top, innerHeight - popup.offsetHeight);
  }

  function leave() {
    const citation = owner;
    if (popup.contains(document.activeElement)) citation.focus({ preventScroll: true });
    close();
  }

  function hover(event) {
    if (event.pointerType !== "mouse" || pinned) return;
    const citation = event.target.closest("[data-quotes]");
    clearTimeout(timer);
    if (citation) open(citation);
    else if (!popup.contains(event.target) && owner !== document.activeElement) timer = setTimeout(close, 200);
  }

  document.addEventListener("pointerover", hover);
  document.addEventListener("focusin", (event) => {
    if (event.target.matches("[data-quotes]:focus-visible")) open(event.target);
    else if (event.target !== owner && !popup.contains(event.target)) close();
  });
  document.addEventListener("click", (event) => {
    const citation = event.target.closest("[data-quotes]");
    if (!citation) return popup.contains(event.target) || close();
    event.preventDefault();
    const byKeyboard = event.detail === 0;
    if (citation === owner && pinned && !byKeyboard) return close();
    open(citation);
    pinned = true;
    if (byKeyboard) popup.focus({ preventScroll: true });
  });
  document.addEventListener("keydown", (event) => {
    if (!owner) return;
    // The popup is last in the page, so tabbing out of it must lead back to the citation.
    const stops = [popup, ...all("button, a", popup)];
    const atEdge = event.target === (event.shiftKey ? stops[0] : stops.at(-1));
    if (event.key === "Escape" || (event.key === "Tab" && atEdge)) {
      event.preventDefault();
      leave();
    }
  });
  byId("close").addEventListener("click", leave);
  addEventListener("resize", place);
  addEventListener("pagehide", close);
  addEventListener("popstate", close);
  document.addEventListener("scroll", (event) => event.target === body || place(), true);
}

function timeline() {
  const slider = byId("day");
  if (!slider) return;
  const list = document.querySelector(".intervals");
  const rows = all(".intervals li");
  const stops = [...byId("stops").options].map((option) => option.dataset);

  function show() {
    const stop = stops[slider.value];
    byId("day-shown").textContent = stop.words;
    slider.setAttribute("aria-valuetext", stop.words);
    for (const band of all(".band")) showBand(band, stop);
    if (list) showFacts(stop);
  }

  function showBand(band, stop) {
    const day = Number(stop.day);
    const terms = all(".term", band);
    band.querySelector(".needle").setAttribute("x", stop.bandX);
    all("li", band).forEach((row, n) => {
      const held = Number(row.dataset.first) <= day && day <= Number(row.dataset.until);
      row.classList.toggle("held", held);
      terms[n]?.classList.toggle("held", held);
    });
  }

  function showFacts(stop) {
    const day = Number(stop.day);
    for (const row of rows) {
      const future = day < Number(row.dataset.first);
      const past = day > Number(row.dataset.last);
      row.classList.toggle("future", future);
      row.classList.toggle("past", past);
      row.classList.toggle("out", future || past);
      row.querySelector(".needle").setAttribute("x", stop.x);
    }
    const holding = rows.filter((row) => !row.matches(".out"));
    // What held comes first, the newest on top. Then what had ended, and last what was still to come.
    const ended = rows.filter((row) => row.matches(".past"));
    list.replaceChildren(...holding.toReversed(), ...ended.toReversed(), ...rows.filter((row) => row.matches(".future:not(.past)")));
    list.scrollTop = 0;
    const count = (some) => new Set(some.map((row) => row.dataset.fact)).size;
    const unlisted = count(holding.filter((row) => !row.offsetParent));
    byId("day-count").textContent =
      `${count(holding)} of ${count(rows)} dated facts held${unlisted ? `, ${unlisted} of them hidden by the filter` : ""}`;
  }

  slider.addEventListener("input", show);
  for (const term of all(".term")) {
    term.addEventListener("click", () => {
      slider.value = stops.findIndex((stop) => stop.day === term.dataset.first);
      show();
    });
  }
  byId("changes-only")?.addEventListener("change", show);
  restoring(show);
}

function network() {
  const picture = byId("network");
  if (!picture) return;
  const chooser = byId("entity");

  function choose(key) {
    chooser.value = key;
    const near = new Set([key]);
    for (const row of all("#entity-facts li")) {
      const entities = all("[data-entity]", row).map((chip) => chip.dataset.entity);
      row.hidden = !entities.includes(key);
      if (!row.hidden) for (const one of [row.dataset.key, ...entities]) near.add(one);
    }
    for (const part of all("[data-key], [data-ends]", picture)) {
      const keys = (part.dataset.key ?? part.dataset.ends).split(" ");
      part.classList.toggle("far", key !== "" && !keys.every((one) => near.has(one)));
    }
    for (const button of all("[data-entity]")) button.setAttribute("aria-pressed", button.dataset.entity === key);
  }

  function press(event) {
    const button = event.target.closest("[data-entity]");
    if (!button) return;
    event.preventDefault();
    choose(button.dataset.entity === chooser.value ? "" : button.dataset.entity);
    // A chip is hidden by its own choice, and would take the focus with it.
    if (!picture.contains(button)) chooser.focus();
  }

  byId("graph").addEventListener("click", press);
  picture.addEventListener("keydown", (event) => ["Enter", " "].includes(event.key) && press(event));
  chooser.addEventListener("change", () => choose(chooser.value));
  // On a narrow screen the picture scrolls, and starts at the entity with most facts.
  const main = picture.querySelector(".entity").getBoundingClientRect();
  picture.parentElement.scrollLeft = main.left + main.width / 2 - root.clientWidth / 2;
  restoring(() => choose(chooser.value));
}

function theme() {
  const button = byId("theme");
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : preference.matches);
  const show = () => button.setAttribute("aria-pressed", isDark());
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    show();
  });
  preference.addEventListener("change", show);
  show();
}

function contents() {
  const links = all("nav a");
  function show() {
    const reached = links.findLast((link) => byId(link.hash.slice(1)).getBoundingClientRect().top < innerHeight / 3);
    for (const link of links) {
      if (link === (reached ?? links[0])) link.setAttribute("aria-current", "location");
      else link.removeAttribute("aria-current");
    }
  }
  addEventListener("scroll", show, { passive: true });
  show();
}

root.classList.add("live");
for (const start of [tables, labels, quotes, timeline, network, theme, contents]) start();
