// Runs the explorer with no kernel, on results that were computed beforehand.

import { mount } from "./dashboard.js";
import { unpack } from "./packing.js";

/** Stands in for the widget's model. `variants` holds what the kernel would have sent. */
class StoredModel {
  offline = true;
  #listeners = new Map();

  constructor({ traits, variants }) {
    Object.assign(this, { traits, variants });
  }

  get(name) {
    const variant = this.variants[name];
    return variant ? variant.values[this.traits[variant.by]] : this.traits[name];
  }

  set(name, value) {
    if (this.traits[name] === value) return;
    this.traits[name] = value;
    const following = Object.keys(this.variants).filter((key) => this.variants[key].by === name);
    for (const changed of [name, ...following]) {
      for (const listener of this.#listeners.get(`change:${changed}`) ?? []) listener();
    }
  }

  on(event, listener) {
    this.#listeners.set(event, [...(this.#listeners.get(event) ?? []), listener]);
  }

  off() {}
  save_changes() {}
  send() {}
}

const stored = Uint8Array.from(atob(document.getElementById("cw-data").textContent), (letter) =>
  letter.charCodeAt(0),
);
mount({
  model: new StoredModel(await unpack(stored)),
  el: document.getElementById("cw-report"),
  signal: new AbortController().signal,
});
