// What the panels of one view share: the model, Bokeh, the theme and the selection.

import { h, onRelease } from "./dom.js";
import { unpack } from "./packing.js";

const POLL_MILLISECONDS = 400;
const FADE_MILLISECONDS = 250; // a quicker answer is spared the restyling
const KERNEL_ENDS = ["restarting", "autorestarting", "terminating", "dead"];
const KERNEL_GONE =
  "The kernel has stopped, so this is only a picture. Run the notebook's cells again, and your work will be offered back.";

export class Session {
  figures = new Set();
  /** Resolves when no mouse button is down. A redraw before that could lose the click. */
  released = Promise.resolve();
  #unpacked = new WeakMap();
  #requests = new Map();
  #lastInput = 0;

  constructor({ model, Bokeh, root, signal }) {
    Object.assign(this, { model, Bokeh, root, signal });
    this.offline = Boolean(model.offline);
    const recolour = () => {
      for (const figure of this.figures) figure.recolour();
    };
    const observer = new MutationObserver(recolour);
    observer.observe(document.body, { attributeFilter: ["data-jp-theme-name", "class"] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal });
    signal.addEventListener("abort", () => {
      observer.disconnect();
      for (const figure of this.figures) figure.dispose();
    });
    root.addEventListener("pointerdown", (event) => this.#hold(event), true);
    if (model.get("_pending") !== undefined) this.#keepInTouch();
    this.#watchKernel();
  }

  /** What is drawn outlives its kernel, and would then answer a drag but not a click. */
  #watchKernel() {
    const kernel = this.model.widget_manager?.kernel;
    const ended = () => {
      if (this.root.classList.contains("cw-dead")) return;
      for (const child of this.root.children) child.inert = true;
      this.root.classList.add("cw-dead");
      this.root.prepend(h("div.banner.gone", { role: "alert" }, KERNEL_GONE));
    };
    const onStatus = (_kernel, status) => KERNEL_ENDS.includes(status) && ended();
    kernel?.statusChanged.connect(onStatus);
    kernel?.disposed.connect(ended);
    this.signal.addEventListener("abort", () => {
      kernel?.statusChanged.disconnect(onStatus);
      kernel?.disposed.disconnect(ended);
    });
  }

  #hold({ button, target }) {
    // A menu takes the release for itself.
    if (button !== 0 || target.closest("select")) return;
    this.released = new Promise((resolve) => onRelease(() => setTimeout(resolve))); // after the click
  }

  /** Takes the kernel's replies. Where its threads' updates do not arrive, asks for them. */
  async #keepInTouch() {
    let threadsReach = false;
    const receive = (message, buffers) => {
      threadsReach ||= Boolean(message.threads_reach);
      this.#requests.get(message.request)?.({ ...message, buffers });
      this.#requests.delete(message.request);
    };
    this.model.on("msg:custom", receive);
    this.signal.addEventListener("abort", () => this.model.off("msg:custom", receive));
    this.ask("probe");
    // The kernel says whether work is pending only once it has been polled.
    for (let first = true; !threadsReach && !this.signal.aborted; first = false) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      if (!threadsReach && (first || this.model.get("_pending"))) await this.request("poll");
    }
  }

  /** Dim an element for as long as the kernel works on what is to replace its content. */
  markOutdated(element, part) {
    const busy = Boolean(this.model.get("_outdated")?.includes(part));
    if (element.getAttribute("aria-busy") === String(busy)) return;
    element.setAttribute("aria-busy", busy);
    clearTimeout(element.fading);
    if (busy)
      element.fading = setTimeout(() => element.classList.add("cw-stale"), FADE_MILLISECONDS);
    else element.classList.remove("cw-stale");
  }

  colours() {
    const style = getComputedStyle(this.root);
    return { text: style.color, background: style.backgroundColor };
  }

  /** Call `listener` with the trait's value, now and at each change. */
  follow(trait, listener, model = this.model) {
    const notify = () => listener(model.get(trait));
    model.on(`change:${trait}`, notify);
    this.signal.addEventListener("abort", () => model.off(`change:${trait}`, notify));
    notify();
  }

  /** Likewise for a packed trait, skipping values that were overtaken while unpacking. */
  followPacked(trait, listener, model = this.model) {
    // Counted, since the same bytes sent again replace the value with no word of a change.
    let changes = 0;
    const receive = async (bytes) => {
      const turn = ++changes;
      if (!bytes?.byteLength) return;
      if (!this.#unpacked.has(bytes)) this.#unpacked.set(bytes, unpack(bytes));
      const content = await this.#unpacked.get(bytes);
      if (turn === changes && !this.signal.aborted) listener(content);
    };
    this.follow(trait, receive, model);
  }

  save(trait, value) {
    this.model.set(trait, value);
    this.model.save_changes();
  }

  /** Ask the kernel to act. */
  ask(action, details = {}, buffers = []) {
    this.model.send({ action, ...details }, undefined, buffers);
  }

  /** Likewise, and wait for its reply. */
  request(action, details = {}, buffers = []) {
    const request = Math.random().toString(36).slice(2);
    this.ask(action, { ...details, request }, buffers);
    return new Promise((resolve) => this.#requests.set(request, resolve));
  }

  /** Report a change in a view. Gives its time, which pages drawn after it carry as `heard`. */
  input(tab, key, value) {
    this.#lastInput = Math.max(Date.now(), this.#lastInput + 1);
    this.ask("input", { tab, key, value, time: this.#lastInput });
    return this.#lastInput;
  }

  /** Where the threshold stands in a list with one entry for each step of its grid. */
  atThreshold(byStep) {
    return byStep[Math.round(this.model.get("threshold") * (byStep.length - 1))];
  }

  selected() {
    const bytes = this.model.get("_selected");
    if (!bytes?.byteLength) return new Uint32Array();
    return new Uint32Array(
      bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength),
    );
  }

  select(indices, mode) {
    const chosen = new Set(mode === "replace" ? [] : this.selected());
    for (const index of indices) {
      if (mode === "subtract") chosen.delete(index);
      else chosen.add(index);
    }
    this.save("_selected", new DataView(Uint32Array.from(chosen).sort().buffer));
  }

  /** Select the patients whose entry in `codes` is one of those `wanted`, as the event's keys ask. */
  selectWhere(codes, wanted, keys = {}) {
    const rows = [...codes.keys()].filter((row) => wanted.includes(codes[row]));
    this.select(rows, this.modeFor(keys));
  }

  /** How a new selection joins the present one: replace, append or subtract. */
  modeFor({ altKey, shiftKey }, usual = "replace") {
    return altKey ? "subtract" : shiftKey ? "append" : usual;
  }
}
