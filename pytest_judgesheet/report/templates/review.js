const byId = (id) => document.getElementById(id);

const { key: storageKey, given, rows } = JSON.parse(byId("data").textContent);
byId("data").remove(); // It holds the opinions, which stay out of the document until labelling.

// By row id. It may hold rows of other pages of the same data set, which are kept as they are.
let labels = new Map();
let position = 0;
let storageWorks = true;

const choiceFor = (row, label) => row.choices.find((choice) => choice.label === label);
const chosen = (row) => choiceFor(row, labels.get(row.id));

function nextUnlabelled() {
  const inTurn = [...rows.slice(position), ...rows.slice(0, position)];
  const row = inTurn.find((row) => !chosen(row));
  return row ? rows.indexOf(row) : position;
}

// Storage

/** Take up the stored labels, and give the id of the row last shown. */
function restore() {
  if (!storageWorks) return;
  try {
    const stored = JSON.parse(localStorage.getItem(storageKey));
    labels = new Map(stored.labels ?? labels);
    return stored.at;
  } catch {
    // Nothing readable is stored. If storage is unavailable, store() says so.
  }
}

function store() {
  if (!storageWorks) return;
  try {
    localStorage.setItem(storageKey, JSON.stringify({ labels: [...labels], at: rows[position]?.id }));
  } catch {
    storageWorks = false;
    byId("no-storage").hidden = false;
  }
}

// Drawing

/** Strings among the children become text nodes, so nothing in a row is read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function passage([name, text]) {
  return element("section", {}, element("h2", {}, name), element("pre", { dir: "auto" }, text));
}

function labelName(row, label) {
  return label === null ? "unreadable reply" : (choiceFor(row, label)?.name ?? label);
}

function opinionItem(row, { who, label, reason }) {
  const agrees = label === chosen(row).label;
  const tone = label === null ? "inconclusive" : agrees ? "pass" : "fail";
  const outcome = element("span", { className: "outcome" }, labelName(row, label));
  const remark = label === null ? "" : agrees ? "agrees with you" : "differs from you";
  const line = element("p", {}, element("bdi", {}, who), outcome, element("small", {}, remark));
  return element("li", { className: tone }, line, element("pre", { dir: "auto" }, reason));
}

function opinions(row) {
  const title = element("h2", {}, `Your label: ${chosen(row).name}`);
  const section = element("section", { id: "opinions" }, title);
  if (row.answers.length === 2) {
    const [first, second] = row.choices;
    const order = `In your file, Answer 1 is ${first.label} and Answer 2 is ${second.label}.`;
    section.append(element("p", { className: "lead" }, `${order} A reason may use another order.`));
  }
  section.append(element("ul", {}, ...row.opinions.map((each) => opinionItem(row, each))));
  return section;
}

function drawRow(row) {
  const id = element("bdi", { id: "row-id" }, row.id);
  byId("row").replaceChildren(
    element("h1", {}, `Row ${position + 1} of ${rows.length} `, id),
    ...(chosen(row) ? [opinions(row)] : []),
    element("div", { id: "texts" }, ...row.texts.map(passage)),
    element("div", { id: "answers" }, ...row.answers.map(passage)),
  );
}

/** The buttons are reused from row to row, so that one with the focus keeps it. */
function drawChoices(row) {
  const buttons = byId("choices").children;
  while (buttons.length > row.choices.length) buttons[buttons.length - 1].remove();
  for (const [index, choice] of row.choices.entries()) {
    const button = buttons[index] ?? byId("choices").appendChild(element("button", {}));
    button.dataset.key = choice.key;
    button.ariaPressed = String(choice === chosen(row));
    button.replaceChildren(element("kbd", {}, choice.key), ` ${choice.name}`);
  }
}

function draw() {
  const row = rows[position];
  if (row) {
    drawRow(row);
    drawChoices(row);
  }
  const labelled = rows.filter(chosen).length;
  byId("progress").textContent = `${labelled} of ${rows.length} labelled`;
  Object.assign(byId("bar"), { max: rows.length || 1, value: labelled });
  byId("finished").hidden = labelled < rows.length;
  byId("back").disabled = position === 0;
  byId("forward").disabled = position >= rows.length - 1;
  byId("clear").disabled = !(row && chosen(row));
}

function say(line) {
  byId("said").textContent = line;
}

// Actions

function goTo(index) {
  position = index;
  store();
  draw();
  scrollTo(0, 0);
}

function move(step) {
  if (!rows[position + step]) return;
  say("");
  goTo(position + step);
}

function label(row, choice) {
  labels.set(row.id, choice.label);
  const views = row.opinions.map(({ who, label }) => `${who}: ${labelName(row, label)}`);
  say([`Row ${position + 1}. You: ${choice.name}`, ...views].join(" · "));
  goTo(nextUnlabelled());
}

function clear(row) {
  if (!row || !labels.delete(row.id)) return;
  say(`Row ${position + 1} has no label now.`);
  goTo(position);
}

function csvCell(text) {
  // The apostrophe keeps a spreadsheet from reading the cell as a formula.
  const cell = /^[=+\-@'\t\r]/.test(text) ? `'${text}` : text;
  return /[",;\s]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

function save() {
  const ours = rows.filter(chosen).map((row) => [row.id, chosen(row).label]);
  const table = new Map([...given, ...ours]);
  const lines = [["id", "label"], ...table].map((cells) => `${cells.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: "labels.csv" }).click();
  say(`Saved ${table.size} ${table.size === 1 ? "label" : "labels"} as labels.csv.`);
  byId("next-step").scrollIntoView({ block: "nearest" });
}

/** Do what the key stands for, and tell whether it stands for anything. */
function press(key) {
  restore(); // Another tab may have labelled rows since.
  const row = rows[position];
  const choice = row?.choices.find((choice) => choice.key === key);
  if (choice) label(row, choice);
  else if (key === "arrowleft") move(-1);
  else if (key === "arrowright") move(1);
  else if (key === "backspace") clear(row);
  else if (key === "s") save();
  else return false;
  return true;
}

// On a busy machine, Chromium gives a file that uses storage before its first frame an empty one
// of its own, and what is stored there is lost.
await new Promise(requestAnimationFrame);

addEventListener("keydown", (event) => {
  // Enter, held on a button, would click it again and again.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (press(event.key.toLowerCase())) event.preventDefault();
});

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  // With the focus left on a clicked button, the space bar would label in place of scrolling.
  const byPointer = event.detail > 0;
  if (byPointer) button.blur();
  press(button.dataset.key);
});

const lastShown = restore();
const resumed = rows.findIndex((row) => row.id === lastShown);
goTo(resumed >= 0 ? resumed : nextUnlabelled());
