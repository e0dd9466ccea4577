// The card under a chip, in which a subtype or a group is renamed.

import { button, h, onKey } from "./dom.js";

export class Card {
  #element = h("div.popup.card", { role: "dialog", hidden: true });
  #suggestions = h("div.row");
  #input = null;
  #opener = null;
  #subject = null;

  constructor(session) {
    this.session = session;
    onKey(this.#element, "Escape", () => this.close());
    const elsewhere = ({ target }) => !this.#element.contains(target) && target !== this.#opener;
    const onPress = (event) => this.#opener && elsewhere(event) && this.#rename(this.#input.value);
    addEventListener("pointerdown", onPress, { capture: true, signal: session.signal });
    session.follow("_suggested_names", () => this.#offer());
  }

  /**
   * `subject` has `name`, `facts` and `rename(to)`. It may have a `colour` with `recolour(to)`,
   * `suggest()`, and a `more` button.
   */
  open(opener, subject) {
    if (opener === this.#opener) return this.#rename(this.#input.value);
    [this.#opener, this.#subject] = [opener, subject];
    const { name, facts, more } = subject;
    const input = h("input", { type: "text", value: name, maxLength: 40, "aria-label": "Name" });
    this.#input = input;
    const keep = () => this.#rename(input.value);
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would press the opener, which gets the focus
      keep();
    });
    const rename = button("Rename", "Use this name everywhere", keep);
    const paint =
      subject.recolour && h("input", { type: "color", value: subject.colour, title: "Colour" });
    paint?.addEventListener("change", () => {
      subject.recolour(paint.value);
      keep();
    });
    const element = this.#element;
    element.setAttribute("aria-label", name);
    element.replaceChildren(h("div", {}, facts), h("div.row", {}, paint, input, rename, more));
    element.append(this.#suggestions);
    this.#offer();
    subject.suggest?.();

    const { root } = this.session;
    root.append(element);
    element.hidden = false;
    const [box, chip] = [root, opener.parentElement].map((each) => each.getBoundingClientRect());
    const left = Math.min(chip.left - box.left, box.width - element.offsetWidth);
    element.style.cssText = `left:${Math.max(left, 0)}px;top:${chip.bottom - box.top + 3}px`;
    input.focus({ preventScroll: true });
    input.select();
  }

  close() {
    if (!this.#opener) return;
    if (this.#element.contains(document.activeElement)) {
      (this.#opener.isConnected ? this.#opener : this.session.root).focus({ preventScroll: true });
    }
    this.#element.hidden = true;
    this.#opener = this.#subject = null;
  }

  /** Stay open, with what has been typed, only if the subject is still among these names. */
  keepFor(names) {
    if (!names.includes(this.#subject?.name)) this.close();
  }

  /** Close, and give the name as typed, for an action that goes on under it. */
  take() {
    this.close();
    return this.#input.value;
  }

  #rename(to) {
    const { name, rename } = this.#subject;
    this.close();
    if (to.trim() && to.trim() !== name) rename(to);
  }

  #offer() {
    const { name, suggest } = this.#subject ?? {};
    const offered = (suggest && this.session.model.get("_suggested_names")) || [];
    const own = offered.filter(([subtype]) => subtype === name);
    const buttons = own.map(([, to, why]) => button(to, why, () => this.#rename(to)));
    this.#suggestions.hidden = !own.length;
    this.#suggestions.replaceChildren(h("span.note", {}, "Suggested:"), ...buttons);
  }
}
