// The subtypes' chips, the line that says how far to trust them, and the card that a chip opens.

import { Card } from "./card.js";
import { button, count, h, keepingFocus, once, setText } from "./dom.js";
import { focusOf, focusOn, followFocus } from "./focus.js";
import { explained, setExplained } from "./terms.js";

const SQUEEZES = ["cw-crowded", "cw-packed"];
const SHORT_SHAPES = { "separate group": "separate", "slice of a gradient": "gradient" };

/** The button of a chip, which selects the patients of a subtype, a family or a group. */
export function membersButton({ name, colour, patients }, title, onclick, ...remarks) {
  const swatch = h("span.swatch", { style: `color:${colour}` });
  const label = [swatch, h("b", {}, name), h("span.size", {}, patients.toLocaleString("en"))];
  return h("button.members", { title, onclick, "data-key": name }, label, remarks);
}

function factsOf({ patients, studies, found_alone, weak, shape }, oneCohort) {
  if (studies === undefined) return `${count(patients, "patient")}.`;
  const held = studies > 1 ? `replicates in ${studies} studies` : "no second study confirms it";
  return [
    `${count(patients, "patient")}; ${held}.`,
    !oneCohort && found_alone >= 0 && `${count(found_alone, "study", "studies")} found it alone.`,
    weak && "Not solid: other genes and clustering methods often do not find it.",
    `It is a ${shape}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The header's caution, and its two lower lines. Both keep their height, so nothing moves in a drag. */
export function legendLines(session) {
  const found = h("b.found");
  const verdict = h("span.verdict");
  const caution = h("span.caution");
  const leave = once(() => session.ask("unsplit"));
  const out = button("", "Return to the subtypes from before the split", leave);
  const inside = h("span.badge");
  const chips = h("div.row.legend.strip");
  const card = new Card(session);
  let content = {};
  let drawn = null;

  const chip = (subtype, state) => {
    const { code, name, colour, studies, weak, shape } = subtype;
    const oneCohort = content.legend[state].caution;
    const facts = factsOf(subtype, oneCohort);
    const select = (event) => session.selectWhere(content.patient_codes[state], [code], event);
    const open = (event) => {
      const split = () => session.ask("split", { name, to: card.take() });
      card.open(event.currentTarget, {
        name,
        facts,
        rename: (to) => session.ask("rename", { name, to }),
        colour,
        recolour: (to) => session.ask("recolour", { name, to }),
        suggest: () => session.ask("suggest_names"),
        more: button("Split", `Look for subtypes inside ${name}, on genes chosen there`, split),
      });
    };
    const title = `Rename or split ${name}`;
    return h(
      weak ? "span.chip.weak" : "span.chip",
      {},
      membersButton(
        subtype,
        `${name}: ${facts} Click to select them.`,
        select,
        studies === 1 && !oneCohort && h("span.caution", {}, "unconfirmed"),
        studies === 2 && content.legend[state].studies > 2 && h("span.caution", {}, "2 studies"),
        shape && content.legend[state].mixed && h("i", {}, SHORT_SHAPES[shape]),
      ),
      code >= 0 &&
        !session.offline &&
        h("button.more", { title, "aria-label": title, onclick: open, "data-key": title }, "▾"),
    );
  };

  const familyChip = (family, state) => {
    const choose = () => {
      session.selectWhere(content.patient_codes[state], family.codes);
      focusOn(session, family.name);
    };
    const title = `A family of ${count(family.codes.length, "subtype")}. Click to see them.`;
    return h("span.chip", {}, membersButton(family, title, choose));
  };

  const chipsOf = ({ subtypes = [], families = [] }, state) => {
    const chipsWhere = (wanted) => subtypes.filter(wanted).map((each) => chip(each, state));
    if (!families.length) return chipsWhere(Boolean);
    const open = families.find(({ name }) => name === focusOf(session).family);
    if (!open) {
      return [
        h("span.note", {}, explained("Families:")),
        ...families.map((each) => familyChip(each, state)),
        ...chipsWhere(({ code }) => code < 0),
      ];
    }
    const back = button("← All families", "", () => {
      session.select([], "replace");
      focusOn(session, null);
    });
    return [back, ...chipsWhere(({ code }) => open.codes.includes(code))];
  };

  const update = () => {
    const state = content.legend ? session.atThreshold(content.state_of) : null;
    const { family } = focusOf(session);
    if (drawn?.content === content && drawn.state === state && drawn.family === family) return;
    drawn = { content, state, family };
    const shown = content.legend?.[state] ?? {};
    card.keepFor(shown.subtypes?.map(({ name }) => name) ?? []);
    setExplained(found, shown.headline ?? "");
    setExplained(verdict, shown.verdict ?? "");
    verdict.title = verdict.textContent;
    setText(caution, shown.caution ?? "");
    const path = content.inside ?? [];
    inside.hidden = !path.length;
    out.hidden = !path.length || session.offline;
    setText(inside, `Inside ${path.at(-1) ?? ""}`);
    setText(out, `← ${path.at(-2) ?? "All patients"}`);
    const each = chipsOf(shown, state);
    keepingFocus(chips, () => chips.replaceChildren(...each));
    chips.classList.remove(...SQUEEZES);
    for (const squeeze of SQUEEZES) {
      if (chips.scrollWidth <= chips.clientWidth) break;
      chips.classList.add(squeeze);
    }
  };
  session.follow("threshold", update);
  followFocus(session, update);
  session.followPacked("_network", (value) => {
    content = value;
    update();
  });
  return [caution, h("div.row.standing", {}, out, inside, found, verdict), chips];
}
