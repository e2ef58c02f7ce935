// The search page. SECTIONS comes from the build; `words` and `matcher` are in course.js.
const field = document.querySelector(".bd-search-container input");
const element = (name, ...children) => {
  const made = document.createElement(name);
  made.append(...children);
  return made;
};
const folded = SECTIONS.map((section) => ({
  section,
  ...Object.fromEntries(["page", "title", "text", "code"].map((key) => [key, words(section[key])])),
  terms: section.terms.split(/[|()]/).map(words), // An abbreviation in brackets is a term too.
}));

// Return the sections that match, best first: those named after the phrase, or that define it.
function rank(query) {
  const tests = query.map(matcher);
  const phrases = (list) => list.filter((_, start) => tests.every((test, i) => test(list[start + i] ?? ""))).length;
  // The fewer other words that a title or a bold term has, the more it counts.
  const fit = (list) => (tests.every((test) => list.some(test)) ? (query.length / Math.max(list.length, query.length)) ** 2 : 0);
  const defines = ({ section, terms }) => weight(section) * Math.max(...terms.map(fit));
  const found = folded.filter(({ title, text, code }) => query.length && tests.every((test) => [title, text, code].some((list) => list.some(test))));
  // Several chapters may define a term. Its home is the one that goes on to use it most.
  const uses = new Map();
  for (const { section, title, text } of found) uses.set(section.page, (uses.get(section.page) ?? 0) + phrases(title) + phrases(text));
  const dwells = ({ section }) => Math.log1p(uses.get(section.page));
  const claim = (entry) => defines(entry) * dwells(entry);
  const home = found.reduce((best, entry) => (claim(entry) > claim(best) ? entry : best), found[0]);
  const score = (entry) => {
    const { section, page, title, text } = entry;
    const naming = 8 * phrases(title) + 36 * fit(title.filter((word) => !/^(\d+|the|an?)$/.test(word)));
    const mentions = text.filter((word) => tests.some((test) => test(word))).length;
    const using = 2 * phrases(page) + 2 * dwells(entry) + 5 * Math.log1p(phrases(text)) + Math.log1p(mentions);
    const defining = entry === home && defines(entry) ? 32 : 0;
    return weight(section) * (naming + using + defining) + 8 * defines(entry);
  };
  return found.map((entry) => [score(entry), entry.section]).sort(([a], [b]) => b - a).map(([, section]) => section);
}

// A chapter's explanation goes before its exercises, and before the reference pages' summaries.
function weight({ page, title }) {
  if (page === "Bibliography" || /^(Exercise|Further reading|Take-aways|Check yourself|Project)/.test(title)) return 0.2;
  return /^\d/.test(page) ? 1 : 0.45;
}

// The sentence that has most of the query's words, and what follows it.
function excerpt({ text, code }, query) {
  const found = (piece) => query.filter((term) => words(piece).some(matcher(term))).length;
  const sentences = (found(text) || !found(code) ? text : code).split(/(?<=[.?!])(?<!\b[A-Z]\.)\s+/); // not at an initial
  const start = sentences.reduce((best, sentence, i) => (found(sentence) > found(sentences[best]) ? i : best), 0);
  let pieces = sentences.slice(start).join(" ").split(" ");
  const first = pieces.findIndex(found);
  if (first > 30) pieces = ["…", ...pieces.slice(first - 10)];
  return element("p", pieces.slice(0, 42).join(" ") + (pieces.length > 42 ? " …" : ""));
}

function search() {
  const query = queryWords(field.value);
  const ranked = rank(query);
  document.getElementById("search-results").replaceChildren(...ranked.slice(0, 50).map((section) => {
    const link = element("a", section.title === section.page ? section.page : `${section.page} › ${section.title}`);
    link.href = section.address.replace("#", `?highlight=${encodeURIComponent(field.value)}#`);
    const item = element("li", link, excerpt(section, query));
    highlight(item, query);
    return item;
  }));
  const count = ranked.length === 1 ? "One section matches." : `${ranked.length || "No"} sections match.`;
  document.getElementById("search-status").textContent = query.length ? count : "";
}

field.value ||= new URLSearchParams(location.search).get("q") ?? "";
field.addEventListener("input", () => {
  history.replaceState(null, "", `?q=${encodeURIComponent(field.value)}`);
  search();
});
if (!field.value) field.focus();
search();
