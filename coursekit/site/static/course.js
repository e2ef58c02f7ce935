const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const site = new URL("../", document.currentScript.src);
const loaded = new Promise((done) => addEventListener("load", done));
const typeset = loaded.then(() => window.MathJax?.startup?.promise).then(() => document.fonts.ready);

// Words are compared without case or accents, and with ö as o or oe, and -ise as -ize.
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const fold = (word) =>
  word.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/([aou])e/g, "$1").replace(/ø/g, "o")
    .replace(/iz/g, "is").replace(/(?<=..)our/g, "or").replace("γ", "gamma");
const words = (text) => (text.match(WORD) ?? []).map(fold);
// A plural counts as its singular, and "calibrated" as "calibration".
const stem = (word) => word.replace(/(?<=\p{L}{3})(?<!s)s$/u, "").replace(/(?<=\p{L}{4}at)(ed?|ing|ion)$/u, "");
const matcher = (term) => (word) => stem(word) === stem(term) || (term.length > 3 && word.startsWith(stem(term)));
const queryWords = (text) => words(text.replace(/^\s*(what is |what are )?(the |an? )?(?=\S)/i, ""));

function highlight(within, query) {
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(".math, script, style, svg")) texts.push(walker.currentNode);
  for (const text of texts) {
    for (const match of [...text.data.matchAll(WORD)].reverse()) {
      if (!query.some((term) => matcher(term)(fold(match[0])))) continue;
      const range = new Range();
      range.setStart(text, match.index);
      range.setEnd(text, match.index + match[0].length);
      range.surroundContents(document.createElement("mark"));
    }
  }
}

// Typesetting moves the page. So land again afterwards, unless the reader has moved on.
let hasMoved = false;
for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) addEventListener(type, () => (hasMoved = true), { passive: true });
function land(go) {
  go();
  typeset.then(() => hasMoved || go());
}

const folds = all("article details");
const place = `place ${location.pathname}`;
addEventListener("pagehide", () => sessionStorage.setItem(place, JSON.stringify({ top: scrollY, open: folds.map(({ open }) => open) })));
const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && JSON.parse(sessionStorage.getItem(place));
const section = location.hash && document.getElementById(decodeURIComponent(location.hash.slice(1)));
const sought = queryWords(new URLSearchParams(location.search).get("highlight") ?? "");
if (sought.length && section) highlight(section, sought);
if (isReturn) {
  folds.forEach((details, i) => (details.open = isReturn.open[i]));
  land(() => scrollTo({ top: isReturn.top, behavior: "instant" }));
} else if (section) {
  // Go to the place in the section's own text that has most of the words, and a bold one first.
  const own = all("mark", section).filter((mark) => mark.closest("section") === section && !mark.closest("details.hide"));
  const worth = (mark) => 2 * new Set(all("mark", mark.parentElement).map((m) => stem(fold(m.textContent)))).size + !!mark.closest("h1, h2, h3, strong");
  const mark = own.reduce((best, other) => (worth(other) > worth(best) ? other : best), own[0]);
  for (const details of folds) if (details.contains(mark ?? section)) details.open = true;
  const isInText = mark && !mark.closest("h1, h2, h3");
  land(() => (isInText ? mark : section).scrollIntoView({ block: isInText ? "center" : "start", behavior: "instant" }));
}

// Whatever scrolls sideways can be reached by keyboard.
const noteScrolling = () => all("article :is(pre, .wide, .math, .text_html)").forEach((box) => box.scrollWidth > box.clientWidth + 1 && (box.tabIndex = 0));
typeset.then(noteScrolling);
addEventListener("resize", noteScrolling);
addEventListener("toggle", noteScrolling, true);

// A tap enlarges a figure, and another puts it back.
for (const image of all("article img").filter((image) => !image.closest("a, .gallery"))) {
  const enlarge = () => {
    const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged", ariaLabel: "Enlarged figure" });
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    dialog.append(close, Object.assign(new Image(), { src: image.currentSrc || image.src, alt: image.alt }));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  };
  image.tabIndex = 0;
  image.addEventListener("click", enlarge);
  image.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), enlarge()));
}

const addScript = (src) => new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src, onload })));
if (all(".plotly").length) {
  addScript(new URL("_static/plotly.js", site)).then(() => all(".plotly").forEach((plot) => Plotly.newPlot(plot, { ...JSON.parse(plot.dataset.plot), config: { responsive: true } })));
}
if (all("course-exercise[data-job], .gallery").length) addScript(new URL("_static/exercises.js", site));

// The theme gives no name to the arrows that fold the parts in the menu.
for (const part of all(".bd-sidenav .has-children")) {
  part.querySelector("summary").ariaLabel = `Pages of ${part.querySelector("a").textContent}`;
}
