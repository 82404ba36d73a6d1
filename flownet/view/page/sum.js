const MOST_LISTED = 8;

/** One neuron's sum at one tick. Names go into the page only as text. */
class Sum {
  constructor(run) {
    this.run = run;
    this.listsAll = false;
    element("every-term").onclick = () => {
      this.listsAll = !this.listsAll;
      this.show(this.frame, this.node);
    };
  }

  show(frame, node) {
    Object.assign(this, { frame, node });
    const { run } = this;
    const setting = run.setting(frame, node);
    const output = formatted(run.shown(frame, node));
    element("verdict").textContent = `${run.names[node]} at tick ${run.tick(frame)} = ${output}`;
    const clamp = setting.isClamped ? " · clamped, whatever its input" : "";
    element("model").textContent = setting.model + clamp;

    const terms = run.termsInto(frame, node);
    const listed = this.listsAll ? terms : largest(terms);
    element("sum").hidden = Boolean(run.isInput[node]);
    element("sum").tBodies[0].replaceChildren(...listed.map((term) => this.termRow(term)));
    element("sum").tFoot.replaceChildren(...this.totalRows(terms, listed, setting));
    element("every-term").hidden = terms.length <= MOST_LISTED;
    const offer = this.listsAll ? "the largest signals" : `all ${terms.length} edges`;
    element("every-term").textContent = `List ${offer}`;
  }

  termRow({ from, delay, sent, output, weight, signal }) {
    const cells = [this.run.names[from], delay, sent < 0 ? "start" : sent];
    return row([...cells, formatted(output), formatted(weight)], signal);
  }

  totalRows(terms, listed, { bias, hasNoise }) {
    const { run, frame, node } = this;
    const netInput = run.netInput[frame * run.drawn + node];
    const isListed = new Set(listed);
    const known = terms.filter((term) => !Number.isNaN(term.signal));
    const smaller = known.filter((term) => !isListed.has(term));
    const missing = run.terms.missing[node] + terms.length - known.length;
    const totals = [];
    if (smaller.length) totals.push([counted(smaller.length, "smaller signal"), total(smaller)]);
    if (bias) totals.push(["bias", bias]);
    // The net input was recorded, so whatever the page cannot add up itself is the difference.
    const absent = missing && `${counted(missing, "edge")} left out`;
    const rest = [absent, hasNoise && "noise"].filter(Boolean);
    if (rest.length) totals.push([rest.join(", and "), netInput - total(known) - bias]);
    totals.push(["net input", netInput]);
    return totals.map(([label, value]) => row([label, "", "", "", ""], value));
  }
}

function element(id) {
  return document.getElementById(id);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function total(terms) {
  return terms.reduce((sum, term) => sum + term.signal, 0);
}

function largest(terms) {
  if (terms.length <= MOST_LISTED) return terms;
  const size = (term) => Math.abs(term.signal) || 0;
  return [...terms].sort((a, b) => size(b) - size(a)).slice(0, MOST_LISTED);
}

function row(cells, signal) {
  const line = document.createElement("tr");
  line.className = signal > 0 ? "positive" : signal < 0 ? "negative" : "silent";
  for (const text of [...cells, formatted(signal)]) line.insertCell().textContent = text;
  return line;
}
