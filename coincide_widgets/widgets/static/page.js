// Draws the blocks that a view made in Python.

import { controlRow } from "./controls.js";
import { button, h } from "./dom.js";
import { Figure } from "./figure.js";
import { Table } from "./table.js";

function copyable({ text, label, code }) {
  const box = h(code ? "pre.copyable" : "div.copyable", {}, text);
  const copy = button(label, "Copy to the clipboard", async () => {
    getSelection().selectAllChildren(box);
    // Without HTTPS there is no clipboard; the text is then selected, ready for Ctrl+C.
    await navigator.clipboard?.writeText(text);
    copy.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
  });
  return h("div", {}, box, copy);
}

function listenForPicks(figure, column, onPick) {
  const { TapTool } = figure.session.Bokeh.require("models/tools");
  return (doc) => {
    for (const plot of [...doc.all_models].filter((model) => model.data_renderers)) {
      const renderers = plot.data_renderers.filter((each) => each.data_source?.get_column(column));
      if (!renderers.length) continue;
      const execute = (_tool, { source }) => {
        const [index] = source.inspected.indices;
        if (index !== undefined) onPick(source.get_column(column)[index]);
      };
      plot.add_tools(new TapTool({ renderers, behavior: "inspect", callback: { execute } }));
    }
  };
}

/** The page held in the `_page` trait of `owner`. */
export function pageBody(session, owner) {
  const element = h("div.page");
  // Tables and figures outlive a redraw, so they keep their sorting and do not flash.
  let lasting = new Map();
  let shownTab = null;

  session.followPacked(
    "_page",
    ({ tab, blocks }) => {
      const send = (key, value, buffers) => session.ask("input", { tab, key, value }, buffers);
      const earlier = lasting;
      lasting = new Map();
      const keep = (block, make) => {
        const key = `${tab}/${block.kind}/${block.key}`;
        lasting.set(key, earlier.get(key) ?? make());
        earlier.delete(key);
        return lasting.get(key);
      };
      const makers = {
        heading: ({ text }) => h("div.heading", {}, text),
        text: ({ text, tone }) => h(`div.text.${tone}`, {}, text),
        facts: ({ values }) =>
          h(
            "div.facts",
            {},
            values.map(([name, value]) => h("div", {}, h("b", {}, value), name)),
          ),
        copyable,
        controls: ({ controls }) => (session.offline ? h("span") : controlRow(controls, send)),
        table(block) {
          const table = keep(block, () => new Table((value) => send(block.key, value)));
          table.show(block);
          return table.element;
        },
        figure(block) {
          const figure = keep(block, () => new Figure(session, block.key));
          const onPick = (value) => send(block.key, value);
          figure.embed(
            block.item,
            block.pick ? listenForPicks(figure, block.pick, onPick) : undefined,
          );
          figure.block ??= h(
            "div.figure",
            {},
            h("div.row", {}, figure.downloads()),
            figure.element,
          );
          return figure.block;
        },
      };
      const focused = element.contains(document.activeElement)
        ? document.activeElement.closest("[data-control]")?.dataset.control
        : null;
      replaceKeeping(
        element,
        blocks.map((block) => makers[block.kind](block)),
      );
      for (const gone of earlier.values()) gone.dispose?.();
      if (tab !== shownTab) element.scrollTop = 0;
      shownTab = tab;
      element.dataset.tab = tab;
      for (const control of element.querySelectorAll("[data-control]")) {
        if (control.dataset.control === focused) {
          control.querySelector("input, select")?.focus({ preventScroll: true });
        }
      }
    },
    owner,
  );
  return element;
}

/** Like replaceChildren, but children that stay are not moved, which would reset their scroll. */
function replaceKeeping(parent, children) {
  children.forEach((child, at) => {
    while (parent.children[at] && !children.includes(parent.children[at]))
      parent.children[at].remove();
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
}

export function tabsPanel(session) {
  const body = pageBody(session, session.model);
  const tabs = session.model
    .get("_cohort")
    .tabs.map(([value, title]) =>
      h("button.tab", { role: "tab", value, onclick: () => session.save("tab", value) }, title),
    );
  session.follow("tab", (current) => {
    for (const tab of tabs) tab.setAttribute("aria-selected", tab.value === current);
  });
  const widen = button("⤢", "Widen or narrow this panel", () => panel.classList.toggle("cw-wide"));
  const panel = h(
    "section.panel.tabs",
    {},
    h("div.tablist", { role: "tablist" }, tabs, widen),
    body,
  );
  return panel;
}
