// Users' text only ever becomes text nodes and values, never markup.

const PAUSE_MS = 250;
const [pair, key, source, file, download, result, status, undo] =
  ["pair", "key", "source", "file", "download", "result", "status", "undo"]
    .map((id) => document.getElementById(id));
const stored = []; // this page's corrections, the newest last
let latest = 0; // the number of the last translation that was asked for
let timer;

const languages = () => JSON.parse(pair.value);
const copy = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

// A sentence in a right-to-left language may well begin with a name in Latin letters.
function setTarget(element) {
  const locale = targetLocale();
  element.lang = languages().target;
  if ((locale?.getTextInfo?.() ?? locale?.textInfo)?.direction === "rtl") element.dir = "rtl";
}

// A system may call its language anything.
function targetLocale() {
  try {
    return new Intl.Locale(languages().target.replaceAll("_", "-"));
  } catch {
    return undefined;
  }
}

async function call(path, values) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ api_key: key.value, ...languages(), ...values })) {
    body.append(name, value);
  }
  const response = await fetch(path, { method: "POST", body });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function reporting(action) {
  return (...values) => action(...values).catch((error) => {
    status.textContent = error instanceof TypeError ? "The server does not answer." : error.message;
  });
}

async function translate() {
  const own = ++latest;
  result.ariaBusy = "true";
  try {
    const reply = await call("explain", { q: source.value });
    if (own !== latest) return;
    source.lang = languages().source;
    result.replaceChildren(...reply.sentences.map((each) => showSentence(each, reply.lowConfidence)));
  } finally {
    if (own === latest) result.ariaBusy = "false";
  }
}

function showSentence(sentence, low) {
  const item = copy("sentence");
  const line = item.querySelector(".words");
  setTarget(line);
  for (const word of sentence.words) {
    const element = document.createElement("span");
    Object.assign(element, { className: "word", role: "button", textContent: word.text });
    element.tabIndex = word === sentence.words[0] ? 0 : -1;
    element.classList.toggle("doubtful", word.doubts.length > 0);
    element.title = word.doubts.join(", ");
    element.onclick = () => showDetails(item, element, sentence, word);
    line.append(word.before, element);
  }
  line.append(sentence.after);
  line.onkeydown = (event) => move(event, line);

  const confidence = item.querySelector(".confidence");
  const isLow = sentence.confidence !== null && sentence.confidence < low;
  confidence.classList.toggle("low", isLow);
  if (sentence.correction) {
    confidence.textContent = "your correction";
  } else if (sentence.confidence !== null) {
    confidence.textContent = `${isLow ? "low " : ""}confidence ${sentence.confidence.toFixed(2)}`;
  }
  const revert = item.querySelector(".revert");
  revert.hidden = !sentence.correction;
  revert.onclick = reporting(() => takeBack({ ...languages(), number: sentence.correction }, item));
  item.querySelector(".edit").onclick = (event) => showEditor(item, event.target, sentence);
  item.querySelector(".tools").hidden = !sentence.words.length;
  return item;
}

// Tab goes from sentence to sentence, and the arrows from word to word as they are seen.
function move(event, line) {
  const words = [...line.querySelectorAll(".word")];
  const at = words.indexOf(event.target);
  const step = getComputedStyle(line).direction === "rtl" ? -1 : 1;
  const places = { ArrowRight: at + step, ArrowLeft: at - step, Home: 0, End: words.length - 1 };
  const next = words[places[event.key]];
  if (event.key === "Enter" || event.key === " ") {
    event.target.click();
  } else if (next) {
    event.target.tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  } else {
    return;
  }
  event.preventDefault();
}

function closePanel() {
  result.querySelector(".details")?.remove();
  result.querySelector("[aria-expanded]")?.removeAttribute("aria-expanded");
}

function openPanel(item, opener, panel) {
  closePanel();
  opener.ariaExpanded = "true";
  const close = () => {
    closePanel();
    opener.focus();
  };
  panel.onkeydown = (event) => {
    if (event.key === "Escape") close();
  };
  item.append(panel);
  return close;
}

function showDetails(item, element, sentence, word) {
  const panel = copy("details");
  const group = sentence.words.filter((each) => each.group === word.group);
  panel.querySelector(".source").textContent = word.source.join(" ") || "none";
  const rules = word.rules.map(showRule);
  panel.querySelector(".rule").append(...(rules.length ? rules : ["added with the words beside it"]));
  panel.querySelector(".doubts").textContent = word.doubts.join(", ") || "none";
  const seen = new Set([sentence.text.toLowerCase()]);
  const buttons = word.alternatives.flatMap((text) => {
    const whole = replaced(sentence, group, text);
    if (seen.has(whole.toLowerCase())) return [];
    seen.add(whole.toLowerCase());
    const button = Object.assign(document.createElement("button"), { textContent: text, dir: "auto" });
    button.onclick = reporting(() => correct(sentence, whole, item));
    return button;
  });
  panel.querySelector(".alternatives").append(...(buttons.length ? buttons : ["none"]));
  openPanel(item, element, panel);
  panel.focus();
}

// Each side is isolated, or right-to-left text would turn the arrow's meaning round.
function showRule(rule) {
  const side = (textContent) => Object.assign(document.createElement("bdi"), { textContent });
  const line = document.createElement("div");
  line.append(`${rule.kind}: `, side(rule.source), " → ", side(rule.target));
  return line;
}

const joined = (words) => words.map((word) => word.before + word.text).join("");

// "want" in "want to go" may become "wants to", which must not write "to" twice.
function replaced(sentence, group, text) {
  const { words } = sentence;
  const start = words.indexOf(group[0]);
  const offered = text.toLowerCase().split(" ");
  const spelt = (part) => part.map((word) => word.text.toLowerCase()).join(" ");
  let [first, end] = [start, start + group.length];
  for (let size = 1; size < offered.length; size++) {
    const after = words.slice(start + group.length).slice(0, size);
    const before = words.slice(0, start).slice(-size);
    if (spelt(after) === offered.slice(-size).join(" ")) end = start + group.length + after.length;
    if (spelt(before) === offered.slice(0, size).join(" ")) first = start - before.length;
  }
  const head = joined(words.slice(0, first));
  const opens = /^\p{Lu}/u.test(words[first].text) && !/\p{L}/u.test(head);
  const written = opens ? text.replace(/^./u, (letter) => letter.toLocaleUpperCase(targetLocale())) : text;
  return head + words[first].before + written + joined(words.slice(end)) + sentence.after;
}

function showEditor(item, button, sentence) {
  const form = copy("editor");
  const field = form.querySelector("textarea");
  form.querySelector(".source").textContent = sentence.source;
  field.value = sentence.text.trim();
  setTarget(field);
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = reporting(async (event) => {
    event.preventDefault();
    await correct(sentence, field.value, item);
  });
  form.querySelector(".cancel").onclick = openPanel(item, button, form);
  field.focus();
}

async function correct(sentence, text, item) {
  const { number } = await call("learn", { q: sentence.source.trim(), s: text.trim() });
  stored.push({ ...languages(), number });
  await refresh("The system has learnt your correction.", item);
}

async function takeBack(correction, item) {
  const isSame = (each) => JSON.stringify(each) === JSON.stringify(correction);
  // Forgotten first, since one that was undone elsewhere would block those before it.
  stored.splice(0, stored.length, ...stored.filter((each) => !isSame(each)));
  undo.hidden = !stored.length;
  await call("undo", correction);
  await refresh("The correction is undone.", item);
}

// Other sentences may change too. The focus goes back to the sentence that had it.
async function refresh(message, item) {
  const place = [...result.children].indexOf(item);
  await translate();
  status.textContent = message;
  undo.hidden = !stored.length;
  (result.children[place]?.querySelector(".word") ?? (undo.hidden ? source : undo)).focus();
}

async function translateFile(chosen) {
  download.hidden = true;
  status.textContent = `Translating ${chosen.name}…`;
  const reply = await call("translate_file", { file: chosen });
  const link = download.firstElementChild;
  // Relative, so that it also works behind a proxy.
  link.href = reply.translatedFileUrl.slice(reply.translatedFileUrl.indexOf("download_file/"));
  link.textContent = `Download ${decodeURIComponent(link.href.split("/").at(-1))}`;
  download.hidden = false;
  const notes = reply.review.filter((line) => line.startsWith("to review"));
  status.textContent = ["The file is translated", ...notes].join("; ") + ".";
  link.focus();
}

async function start() {
  const [served, settings] = await Promise.all(
    ["languages", "frontend/settings"].map(async (path) => (await fetch(path)).json()),
  );
  const names = Object.fromEntries(served.map(({ code, name }) => [code, name]));
  for (const { code, targets } of served) {
    for (const target of targets) {
      pair.add(new Option(`${names[code]} to ${names[target]}`, JSON.stringify({ source: code, target })));
    }
  }
  document.getElementById("key-field").hidden = !settings.keyRequired;
  file.accept = settings.supportedFilesFormat.join(",");
  source.oninput = pair.onchange = key.onchange = (event) => {
    if (event.target === pair) result.replaceChildren(); // or a correction would go to the wrong system
    status.textContent = "";
    clearTimeout(timer);
    timer = setTimeout(reporting(translate), PAUSE_MS);
  };
  undo.onclick = reporting(() => takeBack(stored.at(-1)));
  file.onchange = reporting(async () => {
    const [chosen] = file.files;
    file.value = ""; // so that the same file can be chosen again
    if (chosen) await translateFile(chosen);
  });
  document.ondragover = (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  };
  document.ondrop = reporting(async (event) => {
    const [dropped] = event.dataTransfer.files;
    if (!dropped) return;
    event.preventDefault();
    await translateFile(dropped);
  });
  if (source.value) await translate();
}

reporting(start)();
