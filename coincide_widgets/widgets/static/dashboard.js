// Lays out the whole explorer, or one part of it.

import { loadBokeh } from "./bokeh.js";
import { attached, h } from "./dom.js";
import { header, selectionBar, statusLine } from "./header.js";
import { mapPanel } from "./map.js";
import { networkPanel } from "./network.js";
import { pageBody, tabsPanel } from "./page.js";
import { Session } from "./session.js";
import { survivalPanel } from "./survival.js";
import { similarityPanel } from "./threshold.js";

const LIVE_PANELS = {
  similarity: similarityPanel,
  network: networkPanel,
  survival: survivalPanel,
  map: mapPanel,
};

function layOut(session, panel) {
  if (panel) {
    const make = LIVE_PANELS[panel.get("part")];
    const body = make ? make(session) : h("section.panel", {}, pageBody(session, panel));
    return panel === session.model ? [body] : [body, h("div.middle", {}, statusLine(session))];
  }
  return [
    header(session),
    h("div.top", {}, similarityPanel(session), networkPanel(session), survivalPanel(session)),
    h("div.middle", {}, selectionBar(session), statusLine(session)),
    h("div.bottom", {}, mapPanel(session), tabsPanel(session)),
  ];
}

/** `model` is the explorer's; `panel` is the model of a part that stands alone, if any. */
export async function mount({ model, panel, el, signal }) {
  // JupyterLab's shortcuts would otherwise act on our inputs.
  const root = h("div.root", { "data-lm-suppress-shortcuts": true });
  root.addEventListener("keydown", ({ key, target }) => {
    // In JupyterLab, Enter does not commit a typed value; leaving the box does.
    if (key !== "Enter" || target.tagName !== "INPUT") return;
    target.blur();
    target.focus();
  });
  el.append(root);
  const Bokeh = await loadBokeh(model.get("_library"), model.get("_cohort").bokeh);
  await attached(root, signal);
  root.session = new Session({ model, Bokeh, root, signal });
  root.append(...layOut(root.session, panel));
}
