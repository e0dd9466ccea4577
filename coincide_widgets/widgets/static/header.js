// The lines above the panels: the collection, the subtypes, progress and the selection.

import { button, count, h, labelled, onKey, setOptions } from "./dom.js";

const HORIZON_YEARS = [1, 2, 3, 5, 10];

function swatch(colour) {
  return h("span.swatch", { style: `background:${colour}` });
}

export function header(session) {
  const cohort = session.model.get("_cohort");
  const size = h("span");
  const found = h("b.found");
  const legend = h("div.row.legend");
  let content = {};
  let drawn = null;

  const update = () => {
    const { legend: states, state_of, scope } = content;
    const state = states ? session.atThreshold(state_of) : null;
    if (drawn?.content === content && drawn.state === state && drawn.shapes === shapes) return;
    drawn = { content, state, shapes };
    size.textContent = cohort.size + (scope ? ` · ${scope}` : "");
    found.textContent = states?.[state].headline ?? "";
    const chips = (states?.[state].subtypes ?? []).map(([code, name, colour, patients]) => {
      const select = (event) => session.selectWhere(content.patient_codes[state], code, event);
      const shape = shapes[state]?.[name];
      return h(
        "button.chip",
        { title: "Select these patients", onclick: select },
        swatch(colour),
        h("b", {}, name),
        patients.toLocaleString("en"),
        shape && h("i", {}, shape),
      );
    });
    legend.replaceChildren(found, ...chips);
  };
  let shapes = {};
  session.follow("_shapes", (value) => {
    shapes = value;
    update();
  });
  session.follow("threshold", update);
  session.followPacked("_network", (value) => {
    content = value;
    update();
  });

  const badge = cohort.simulated && h("span.badge", {}, "Simulated data");
  const top = h("div.row.summary", {}, badge, size, outcomeControls(session, cohort));
  return h("header.header", {}, top, legend);
}

function outcomeControls(session, { endpoints }) {
  if (!endpoints.length) return null;
  const endpoint = h("select", { onchange: () => session.save("endpoint", endpoint.value) });
  session.follow("endpoint", (value) => setOptions(endpoint, endpoints, value));
  const horizon = h("select", { disabled: session.offline });
  horizon.onchange = () => session.save("horizon", Number(horizon.value) || null);
  session.follow("horizon", (months) => {
    const offered = new Set([...HORIZON_YEARS.map((years) => 12 * years), months ?? 12]);
    const words = (value) => (value % 12 ? count(value, "month") : count(value / 12, "year"));
    const pairs = [...offered].map((value) => [String(value), words(value)]);
    setOptions(horizon, [["", "all follow-up"], ...pairs], String(months ?? ""));
  });
  return h("span.row.end", {}, labelled("Endpoint", endpoint), labelled("Horizon", horizon));
}

/** Running jobs with a way to stop them, and errors that belong to no panel. */
export function statusLine(session) {
  const jobs = h("span.field");
  const cancel = button("Cancel", "Stop the work in progress", () => session.ask("cancel"));
  const resume = button("Resume", "Do the work that was cancelled", () => session.ask("resume"));
  const notice = h("div.text.warning");
  session.follow("_progress", (running) => {
    cancel.hidden = !running.length;
    const job = running.find(({ fraction }) => fraction > 0) ?? running[0];
    const others = running.length > 1 ? ` and ${running.length - 1} more` : "";
    const bar = job && h("progress", job.fraction ? { value: job.fraction } : {});
    jobs.replaceChildren(...(job ? [bar, job.label + others] : []));
  });
  session.follow("_stopped", (stopped) => (resume.hidden = !stopped));
  session.follow("_notice", (words) => (notice.textContent = words));
  return h(
    "div.status",
    { role: "status" },
    h("span.field.jobs", {}, jobs, cancel, resume),
    notice,
  );
}

export function selectionBar(session) {
  const size = h("b.selected");
  const repeats = new Set(session.model.get("_cohort").repeats);
  const clear = button("Clear", "Select nobody", () => session.select([], "replace"));
  const name = h("input", { type: "text", placeholder: "Name this group", maxLength: 40 });
  const keep = () => {
    session.ask("keep_group", { name: name.value });
    name.value = "";
  };
  onKey(name, "Enter", keep);
  const naming = h("span.field", {}, name, button("Keep", "Keep the selection as a group", keep));
  session.follow("_selected", () => {
    const chosen = session.selected();
    const { length } = chosen;
    const again = chosen.filter((sample) => repeats.has(sample)).length;
    const words = `${count(length - again, "patient")} selected${again ? `, and ${count(again, "repeat")}` : ""}`;
    size.textContent = length ? words : "Nobody selected";
    clear.hidden = !length;
    naming.hidden = !length || session.offline;
  });

  const undo = button("Undo", "Undo the last change of selection or groups", () =>
    session.ask("undo"),
  );
  session.follow("_can_undo", (possible) => (undo.hidden = !possible));
  const groups = h("span.row");
  session.follow("_group_sizes", (sizes) => {
    const chips = sizes.map(([name, patients]) => {
      const choose = () => session.ask("select_group", { name });
      const drop = () => session.ask("drop_group", { name });
      return h(
        "span.chip",
        {},
        h(
          "button",
          { title: "Select this group", onclick: choose },
          h("b", {}, name),
          ` ${patients}`,
        ),
        h("button", { title: `Remove ${name}`, onclick: drop }, "×"),
      );
    });
    groups.replaceChildren(...chips);
  });
  return h("div.row.selection", {}, size, naming, clear, undo, groups);
}
