// A panel whose figure switches between precomputed frames as the threshold moves.

import { h, setText } from "./dom.js";
import { Figure } from "./figure.js";
import { focusOf, followFocus } from "./focus.js";
import { setExplained } from "./terms.js";

export class ScenePanel {
  scene = null;
  #state = null;

  /** `hooks`: `prepare(doc)` before a new figure is drawn, `ready()` after, `moved()` on a drag. */
  constructor(session, name, title, hooks = {}) {
    Object.assign(this, { session, hooks });
    this.figure = new Figure(session, name, { live: true });
    this.tools = h("span.tools");
    this.message = h("div.message");
    this.caption = h("div.caption");
    this.stage = h("div.stage", {}, this.figure.element, this.message);
    const downloads = this.figure.downloads(() => ({
      name,
      threshold: session.model.get("threshold"),
      zoom: this.figure.zoom(),
    }));
    const head = h("div.head", {}, h("span.title", {}, title), this.tools, downloads);
    this.element = h(
      `section.panel.${name}`,
      { "aria-label": title },
      head,
      this.stage,
      this.caption,
    );
    session.follow("threshold", () => this.#update());
    followFocus(session, () => this.#update());
    const trait = name === "similarity" ? "_network" : `_${name}`;
    session.follow("_outdated", () => session.markOutdated(this.stage, trait));
  }

  async load(scene) {
    if (!scene.item) {
      this.scene = null;
      this.figure.clear();
      this.#say(scene.message, "");
      return;
    }
    let drawnState = null;
    const prepare = (doc) => {
      drawnState = this.#stateOf(scene);
      if (scene.frames?.length) this.figure.show(scene.frames[drawnState], doc);
      this.hooks.prepare?.(doc, scene);
    };
    if (!(await this.figure.embed(scene.item, prepare))) {
      if (this.figure.doc) return;
      this.scene = null;
      this.#say("", "");
      return;
    }
    [this.scene, this.#state] = [scene, drawnState];
    this.hooks.ready?.();
    this.#update();
  }

  /** The position of the frame on show. Those of families in focus follow those of the states. */
  get state() {
    return this.#state;
  }

  #stateOf(scene) {
    const state = scene.state_of ? this.session.atThreshold(scene.state_of) : 0;
    return new Map(scene.focused?.[state]).get(focusOf(this.session).family) ?? state;
  }

  #update() {
    const { scene } = this;
    if (!scene) return;
    const state = this.#stateOf(scene);
    if (state !== this.#state && scene.frames?.length) this.figure.show(scene.frames[state]);
    this.#state = state;
    this.#say(scene.messages?.[state] ?? "", scene.captions?.[state] ?? null);
    this.hooks.moved?.();
  }

  #say(message, caption) {
    setText(this.message, message);
    if (caption !== null) setExplained(this.caption, caption);
  }
}
