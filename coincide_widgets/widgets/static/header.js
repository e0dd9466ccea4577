// The lines above the panels: the collection, the subtypes, progress and the selection.

import { Card } from "./card.js";
import {
  button,
  count,
  enable,
  h,
  keepingFocus,
  labelled,
  once,
  onKey,
  setOptions,
} from "./dom.js";
import { historyButtons } from "./history.js";
import { legendLines, membersButton } from "./legend.js";
import { explained } from "./terms.js";
import { helpFold } from "./tour.js";

const HORIZON_YEARS = [1, 2, 3, 5, 10];

export function header(session, back) {
  const cohort = session.model.get("_cohort");
  const size = h("span.scope");
  session.followPacked("_network", ({ scope }) => {
    size.title = session.model.get("_cohort").size + (scope ? ` · ${scope}` : "");
    size.textContent = size.title;
  });
  size.textContent ||= cohort.size;

  const badge = cohort.simulated && h("span.badge", {}, "Simulated data");
  const [caution, ...lines] = legendLines(session);
  const end = h("span.row.end", {}, outcomeControls(session), helpFold(session));
  const top = h("div.row.summary", {}, back, badge, size, caution, end);
  return h("header.header", {}, top, lines);
}

function outcomeControls(session) {
  const endpoint = h("select", { onchange: () => session.save("endpoint", endpoint.value) });
  const horizon = h("select", { disabled: session.offline });
  horizon.onchange = () => session.save("horizon", Number(horizon.value) || null);
  session.follow("horizon", (months) => {
    const offered = new Set([...HORIZON_YEARS.map((years) => 12 * years), months ?? 12]);
    const words = (value) => (value % 12 ? count(value, "month") : count(value / 12, "year"));
    const pairs = [...offered].map((value) => [String(value), words(value)]);
    setOptions(horizon, [["", "all follow-up"], ...pairs], String(months ?? ""));
  });
  const both = [labelled(explained("Endpoint"), endpoint), labelled(explained("Horizon"), horizon)];
  const list = () => {
    const { endpoints } = session.model.get("_cohort"); // an undo may bring other studies
    setOptions(endpoint, endpoints, session.model.get("endpoint"));
    for (const control of both) control.hidden = !endpoints.length;
  };
  for (const trait of ["endpoint", "_cohort"]) session.follow(trait, list);
  return both;
}

export function selectionBar(session) {
  const size = h("b.selected");
  const clear = button("Clear", "Select nobody", () => session.select([], "replace"));
  const name = h("input", { type: "text", placeholder: "Name this group", maxLength: 40 });
  const keep = () => {
    session.ask("keep_group", { name: name.value });
    if (session.selected().length) name.value = "";
  };
  onKey(name, "Enter", keep);
  const keeper = button("Keep", "Keep the selection as a group", once(keep));
  const naming = h("span.field", { hidden: session.offline }, name, keeper);
  session.follow("_selected", () => {
    const chosen = session.selected();
    const { length } = chosen;
    const repeats = new Set(session.model.get("_cohort").repeats);
    const again = chosen.filter((sample) => repeats.has(sample)).length;
    const words = `${count(length - again, "patient")} selected`;
    size.textContent = length ? words : "Nobody selected";
    size.title = again ? `And ${count(again, "sample")} not counted, such as repeats` : "";
    for (const control of [clear, keeper]) enable(control, length > 0);
  });

  const groups = h("span.row.strip");
  const card = new Card(session);
  session.follow("_group_sizes", (sizes) => {
    const chips = sizes.map(([name, patients, colour]) => {
      const choose = () => session.ask("select_group", { name });
      const drop = once(() => session.ask("drop_group", { name }));
      const rename = (to) => session.ask("rename_group", { name, to });
      const facts = `Your group of ${count(patients, "patient")}.`;
      const open = (event) => card.open(event.currentTarget, { name, facts, rename });
      const title = `Rename ${name}`;
      return h(
        "span.chip",
        {},
        membersButton({ name, colour, patients }, "Select this group", choose),
        h("button.more", { title, "aria-label": title, onclick: open }, "▾"),
        h("button.more", { title: `Remove ${name}`, onclick: drop }, "×"),
      );
    });
    keepingFocus(groups, () => groups.replaceChildren(...chips));
  });
  return h("div.row.selection", {}, size, naming, clear, historyButtons(session), groups);
}
