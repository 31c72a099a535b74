// A round and its score sheet. Where a move leads and what it is worth are only looked up.

/** One attempt at a level. `moves[i]` holds the state before step i, and the action played. */
class Attempt {
  constructor(level) {
    this.level = level;
    this.state = level.start;
    this.moves = [];
  }

  /** "won", "crash", "time-out", or "" while it goes on. */
  get ending() {
    const late = this.moves.length >= this.level.limit;
    return this.level.endings[this.state] || (late ? "time-out" : "");
  }

  /** A win is final, so that no stray key can lose it. */
  get canGoBack() {
    return this.moves.length > 0 && this.ending !== "won";
  }

  play(action) {
    this.moves.push({ state: this.state, action });
    this.state += this.level.jumps[4 * this.state + action];
  }

  /** Take back every move from this step on. */
  rewind(step) {
    this.state = this.moves[step].state;
    this.moves.length = step;
  }

  /** The four moves as they stood before this step, which is the next one by default. */
  choices(step = this.moves.length) {
    const { jumps, endings, toGoal, values, limit } = this.level;
    const state = this.moves[step]?.state ?? this.state;
    const counts = toGoal.slice(4 * state, 4 * state + 4);
    const fewest = Math.min(...counts.filter((count) => count > 0));
    return counts.map((count, action) => {
      const target = state + jumps[4 * state + action];
      return {
        action,
        target,
        toGoal: count,
        value: values[4 * state + action],
        extra: count - fewest,
        best: count === fewest,
        inTime: count > 0 && count <= limit - step,
        rejected: target === state,
        crashes: endings[target] === "crash",
      };
    });
  }

  /** The move that was played on this step, as one of `choices`. */
  played(step) {
    return this.choices(step)[this.moves[step].action];
  }

  /** The step after which no crossing was left within the step limit, or -1. */
  get blunder() {
    return this.moves.findIndex(
      (_, step) => !this.played(step).inTime && this.choices(step).some((move) => move.inTime),
    );
  }
}

/** The player's attempts at the levels of one round. A further round goes on down the list. */
class Round {
  constructor(game, first = 0) {
    this.game = game;
    this.dealt = first;
    this.attempts = [];
    this.next();
  }

  get attempt() {
    return this.attempts.at(-1);
  }

  get finished() {
    return this.attempts.filter((attempt) => attempt.ending);
  }

  get isOver() {
    return this.finished.length === this.game.roundLength;
  }

  next() {
    if (this.isOver) this.attempts = [];
    const { levels } = this.game;
    this.attempts.push(new Attempt(levels[this.dealt++ % levels.length]));
  }

  /** The points of the first `count` levels. */
  total(count = this.attempts.length) {
    const { points } = this.game;
    return this.attempts
      .slice(0, count)
      .filter((attempt) => attempt.ending === "won")
      .map(({ moves, level }) => points[moves.length - level.par] ?? points.at(-1))
      .reduce((sum, score) => sum + score, 0);
  }
}

/** A state's turn within the traffic's period, its row and its column. */
function placeOf(level, state) {
  const [rows, width] = [level.ground.length, level.ground[0].length];
  const line = Math.floor(state / width);
  return { turn: Math.floor(line / rows), row: line % rows, column: state % width };
}
