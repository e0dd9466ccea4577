// A table that sorts, filters and downloads. Rows are added as they are scrolled to.

import { button, count, h, onKey } from "./dom.js";
import { csvBlob, download } from "./download.js";

const ROWS_AT_ONCE = 30;
const SHORT_TABLE = 8; // rows; up to here a filter is only clutter
const P_VALUE = /^descriptive_(p|fdr)$/;
const collator = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

function cellText(column, row) {
  const value = column.values[row];
  if (column.kind === "text") return value.slice(column.prefix.length);
  if (Number.isNaN(value)) return "";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  if (value === 0 && P_VALUE.test(column.name)) return "< 1e-300"; // too small to hold
  const size = Math.abs(value);
  if (column.kind === "integer" || size >= 100 || size === 0)
    return Math.round(value).toLocaleString("en");
  if (size >= 0.1) return value.toFixed(2);
  return size >= 0.001 ? value.toFixed(3) : value.toExponential(0);
}

/** A start that all names share, such as HALLMARK_; it is shown once, in the heading. */
function sharedPrefix({ kind, values }) {
  const prefix =
    (kind === "text" && values.length > SHORT_TABLE && values[0].match(/^[A-Z]{2,}_/)?.[0]) || "";
  return prefix && values.every((value) => value.startsWith(prefix)) ? prefix : "";
}

function compareRows({ kind, values }, direction) {
  if (kind === "text") return (a, b) => direction * collator.compare(values[a], values[b]);
  return (a, b) =>
    Number.isNaN(values[a]) - Number.isNaN(values[b]) || direction * (values[a] - values[b]) || 0;
}

export class Table {
  #rows = [];
  #sort = null;

  constructor(onPick) {
    this.onPick = onPick;
    this.filter = h("input", {
      type: "search",
      placeholder: "Filter",
      oninput: () => this.#fill(),
    });
    this.total = h("span.note");
    this.head = h("tr");
    this.body = h("tbody");
    this.scroller = h("div.scroller", {}, h("table", {}, h("thead", {}, this.head), this.body));
    this.scroller.onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.#addRows();
    };
    const save = button("CSV", "Download the whole table", () =>
      download(`${this.block.key}.csv`, csvBlob(this.block.columns)),
    );
    const bar = h("div.row", {}, this.filter, this.total, h("span.downloads", {}, save));
    this.element = h("div.table", {}, bar, this.scroller);
  }

  show(block) {
    // A click on a row sends the same table back; the reader should stay where she was.
    const first = ({ columns }) => columns.map((column) => column.values[0]).join();
    const same = this.block && first(this.block) === first(block);
    const kept = same ? this.body.children.length : 0;
    this.block = block;
    for (const column of block.columns) column.prefix = sharedPrefix(column);
    this.filter.hidden = this.total.hidden = block.columns[0]?.values.length <= SHORT_TABLE;
    if (this.filter.hidden) this.filter.value = "";
    const bars = block.columns.find((column) => column.name === block.bars);
    this.reach = bars?.values.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0);
    this.#fill(kept);
  }

  #fill(kept = 0) {
    const { columns } = this.block;
    const wanted = this.filter.value.trim().toLowerCase();
    const texts = columns.filter((column) => column.kind === "text");
    const all = Array.from(columns[0]?.values ?? [], (_, row) => row);
    const fits = (row) => texts.some(({ values }) => values[row].toLowerCase().includes(wanted));
    this.#rows = wanted ? all.filter(fits) : all;
    const sorted = columns.find((column) => column.name === this.#sort?.name);
    if (sorted) this.#rows.sort(compareRows(sorted, this.#sort.direction));
    this.total.textContent = `${wanted ? `${this.#rows.length} of ` : ""}${count(all.length, "row")}`;
    this.head.replaceChildren(...columns.map((column) => this.#heading(column)));
    const { scrollTop } = this.scroller;
    this.body.replaceChildren();
    this.#addRows(Math.max(kept, ROWS_AT_ONCE));
    if (scrollTop) this.scroller.scrollTop = kept ? scrollTop : 0;
  }

  #heading({ name, kind, prefix }) {
    const direction = this.#sort?.name === name ? this.#sort.direction : 0;
    const sort = () => {
      this.#sort = direction === -1 ? null : { name, direction: direction ? -1 : 1 };
      this.#fill();
    };
    const order = { "aria-sort": ["descending", "none", "ascending"][direction + 1] };
    const spelt = name
      .replaceAll("_", " ")
      .replace(/\b(fdr|auc|se)\b/g, (word) => word.toUpperCase());
    const words = spelt + (prefix && ` (${prefix}…)`) + [" ▼", "", " ▲"][direction + 1];
    return h(`th.${kind}`, order, h("button", { title: "Sort", onclick: sort }, words));
  }

  #addRows(number = ROWS_AT_ONCE) {
    const start = this.body.children.length;
    this.body.append(...this.#rows.slice(start, start + number).map((row) => this.#row(row)));
  }

  #row(row) {
    const { columns, pick, picked } = this.block;
    const line = h(
      "tr",
      {},
      columns.map((column) => this.#cell(column, row)),
    );
    const value = columns.find((column) => column.name === pick)?.values[row];
    if (value !== undefined) {
      line.tabIndex = 0;
      line.className = value === picked ? "cw-pickable cw-picked" : "cw-pickable";
      line.onclick = () => this.onPick(value);
      onKey(line, "Enter", () => this.onPick(value));
    }
    return line;
  }

  #cell(column, row) {
    const text = cellText(column, row);
    // Long names such as ESTROGEN_RESPONSE_EARLY may wrap between their words.
    const parts =
      column.kind === "text" ? text.split(/(?<=_)/).flatMap((part) => [part, h("wbr")]) : text;
    const cell = h(`td.${column.kind}`, {}, parts);
    if (column.name === this.block.bars && this.reach) {
      const share = (50 * column.values[row]) / this.reach || 0;
      cell.classList.add("cw-bar", share > 0 ? "cw-up" : "cw-down");
      cell.style.setProperty("--from", `${Math.min(50, 50 + share)}%`);
      cell.style.setProperty("--to", `${Math.max(50, 50 + share)}%`);
    }
    return cell;
  }
}
