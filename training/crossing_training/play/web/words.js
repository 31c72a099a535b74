// What the page says.

const ARROWS = ["↑", "↓", "←", "→"];

const stepCount = (count) => `${count} step${count === 1 ? "" : "s"}`;
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

/** "best", "slow" or "lost": how a move is coloured. Its text always says the same. */
const gradeOf = (choice) => (!choice.inTime ? "lost" : choice.best ? "best" : "slow");

function outlookOf(choice) {
  if (choice.crashes) return "crash";
  if (choice.toGoal < 0) return "no way across";
  const note = !choice.inTime ? ", too late" : choice.rejected ? ", edge" : "";
  return stepCount(choice.toGoal) + note;
}

/** PAR, the extra steps, X for a crash or T for a time-out; then * after any help. */
function markOf({ ending, moves, level, helped }) {
  const extra = moves.length - level.par;
  const mark = { won: extra ? `+${extra}` : "PAR", crash: "X", "time-out": "T" }[ending];
  return mark ? mark + (helped ? "*" : "") : "";
}

function blunderStory(attempt, directions) {
  const step = attempt.blunder;
  if (step < 0) return "This level has no crossing within its step limit.";
  const made = directions[attempt.moves[step].action];
  const better = directions[attempt.choices(step).findIndex((choice) => choice.best)];
  return `Step ${step + 1} threw it away: ${made}, where ${better} was best.`;
}

/** How the attempt ended, or else what its last move was worth. */
function newsOf(attempt, directions) {
  const { ending, moves, level, takenBack } = attempt;
  if (ending === "won") {
    const extra = moves.length - level.par;
    return `Across in ${stepCount(moves.length)}, ${extra ? `${extra} over par.` : "at par!"}`;
  }
  if (ending) {
    const news = ending === "crash" ? "Crash." : "Out of steps.";
    return `${news} ${blunderStory(attempt, directions)}`;
  }
  if (takenBack) {
    const way = capitalised(directions[takenBack.action]);
    const verdict = takenBack.fatal ? "threw it away, so try another move" : "is taken back";
    return `Step ${moves.length + 1} again. ${way} ${verdict}.`;
  }
  if (!moves.length) return "Reach the finish line. Traffic moves each time you do.";
  const choice = attempt.played(moves.length - 1);
  const way = capitalised(directions[choice.action]);
  const lost = choice.inTime ? "" : `No crossing is left${choice.toGoal > 0 ? " in time" : ""}.`;
  if (choice.rejected) return `That is the edge, and it cost a step. ${lost}`.trim();
  if (lost) return lost;
  const verdict = choice.best ? "was a best move" : `cost ${stepCount(choice.extra)}`;
  return `${way} ${verdict}. ${choice.toGoal - 1} to go.`;
}

function adviceOf(hint, choices, directions) {
  if (hint) return `Hint: go ${directions[hint.action]}.`;
  const late = choices.some((choice) => choice.best);
  return `No crossing is left${late ? " in time" : ""}: undo or restart.`;
}

function rewardsOf({ rewards }) {
  const [step, row, win, crash] = rewards.map((reward) => Number(reward.toPrecision(3)));
  return (
    `On this level, each step earns ${step}, each row gained ${row}, a win ${win} and a crash ` +
    `${crash}. Going down a row gives that row's reward back.`
  );
}

/** The player's cell and the rows around it, for someone who cannot see the board. */
function descriptionOf(level, state) {
  const { turn, row, column } = placeOf(level, state);
  const around = [row + 1, row, row - 1].filter((near) => level.kinds[near]);
  const rows = around.map((near) => {
    const lane = level.traffic[turn].find((traffic) => traffic.row === near);
    const kind = `Row ${near}: ${level.kinds[near]}`;
    if (!lane?.columns.length) return `${kind}.`;
    const way = lane.speed > 0 ? "right" : "left";
    const motion = lane.speed ? `moving ${Math.abs(lane.speed)} ${way}` : "standing";
    return `${kind}, vehicles at ${lane.columns.toSorted((a, b) => a - b).join(" ")}, ${motion}.`;
  });
  return [`You are on row ${row}, column ${column}.`, ...rows].join(" ");
}
