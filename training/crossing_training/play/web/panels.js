// Everything around the board. Names come from users, so all of it is set as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Text for the eye, with other words in its place for a screen reader. */
function withWords(container, words) {
  for (const child of container.children) child.setAttribute("aria-hidden", "true");
  container.append(element("span", "unseen", words));
  return container;
}

/** A disabled button would drop the keyboard's focus, so these only look and sound disabled. */
const offer = (button, usable) => button.setAttribute("aria-disabled", String(!usable));

function showSheet(round) {
  const { roundLength, points } = round.game;
  const boxes = Array.from({ length: roundLength }, (_, index) => {
    const attempt = round.attempts[index];
    if (!attempt) {
      const waiting = element("li", "waiting", element("span", "", index + 1));
      return withWords(waiting, `Level ${index + 1}: not played yet`);
    }
    const { moves, level, ending, helped } = attempt;
    const [par, total] = [level.par < 0 ? "-" : level.par, ending && round.total(index + 1)];
    const box = element(
      "li",
      ending || "playing",
      element("span", "tally", moves.length, element("wbr", ""), `/${par}`),
      element("span", "mark", markOf(attempt)),
      element("span", "total", total),
    );
    if (attempt === round.attempt) box.setAttribute("aria-current", "step");
    const result = ending ? `${ending}${helped ? " with help" : ""}, total ${total}` : "in play";
    return withWords(box, `Level ${index + 1}: ${stepCount(moves.length)}, par ${par}, ${result}`);
  });
  byId("sheet").replaceChildren(...boxes);
  byId("points").textContent = round.total();
  byId("possible").textContent = points[0] * roundLength;
}

function showProgress(round, { moves, level }) {
  const par = level.par < 0 ? "no crossing" : `par ${level.par}`;
  const place = `Level ${round.attempts.length}`;
  byId("progress").textContent = `${place} · ${par} · ${stepCount(level.limit - moves.length)} left`;
}

/** The worth of the four moves before this step of the attempt, or blanks if `step` is -1. */
function showAnswers(attempt, step, directions) {
  const made = attempt.moves[step]?.action;
  const when = made === undefined ? "The next move" : `Step ${step + 1}, as it stood`;
  byId("moment").textContent = step < 0 ? "Make a move to see what it was worth" : when;
  const rows = directions.map((direction, action) => {
    const choice = step < 0 ? null : attempt.choices(step)[action];
    const name = element("th", "", `${ARROWS[action]} ${capitalised(direction)}`);
    name.scope = "row";
    if (action === made) name.append(" ", element("span", "tag", "played"));
    const outlook = element("td", "", choice ? outlookOf(choice) : "?");
    if (choice && gradeOf(choice) === "best") outlook.append(", best");
    const value = element("td", "", choice ? choice.value.toFixed(3) : "?");
    return element("tr", choice ? gradeOf(choice) : "", name, outlook, value);
  });
  byId("answers").replaceChildren(...rows);
}

function showTrail(attempt, directions) {
  const { blunder } = attempt;
  const chips = attempt.moves.map(({ action }, step) => {
    const choice = attempt.played(step);
    const grade = choice.inTime || step === blunder ? gradeOf(choice) : "";
    const note = { slow: `+${choice.extra}`, lost: "×" }[grade] ?? "";
    const words = { best: "best", slow: `cost ${choice.extra}`, lost: "threw it away" }[grade];
    const chip = element("li", grade, element("span", "", ARROWS[action] + note));
    return withWords(chip, `${directions[action]}: ${words ?? "no crossing left"}`);
  });
  byId("trail").replaceChildren(...chips);
}

function addAgents(agents) {
  for (const { name } of agents) {
    byId("agents").append(element("button", "", "Watch ", element("bdi", "", name)));
  }
  byId("agents").hidden = !agents.length;
  byId("more").textContent = `${agents.length ? "Agents and answer" : "Answer"} key ↓`;
}

/** The rules show the cars in this page's own theme. */
function addLegend({ cars, sprites }) {
  for (const image of document.querySelectorAll("[data-speed]")) {
    image.src = sprites[cars[image.dataset.speed]];
  }
}
