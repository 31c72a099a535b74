// Keys, touches and buttons, and what they do to the round.

const AGENT_MILLISECONDS = 420;
const SWIPE_PIXELS = 24;
const MOVE_KEYS = { arrowup: 0, arrowdown: 1, arrowleft: 2, arrowright: 3, w: 0, s: 1, a: 2, d: 3 };
const COMMAND_KEYS = {
  ...{ h: "hint", u: "undo", z: "undo", backspace: "undo", r: "restart", v: "values" },
  ...{ enter: "next", " ": "next", n: "next", m: "mistake", p: "watch", escape: "back" },
};

/** The page's state. Besides playing, it can be `watching` an agent or `reviewing` a mistake. */
class Page {
  constructor(game, board) {
    Object.assign(this, { game, board, round: new Round(game), showsValues: false });
    this.back();
  }

  move(action) {
    const { attempt } = this.round;
    if (this.watching) return this.back();
    if (attempt.ending) return;
    const from = attempt.state;
    attempt.play(action);
    this.show({ from });
    if (attempt.ending) byId("next").focus({ preventScroll: true });
  }

  hint() {
    const { attempt } = this.round;
    if (attempt.ending) return;
    attempt.helped = true;
    const hint = attempt.choices().find((choice) => choice.best);
    const advice = hint && `Hint: go ${this.game.directions[hint.action]}.`;
    this.back({ hint }, advice ?? "No crossing is left: undo or restart.");
  }

  undo(step = this.round.attempt.moves.length - 1) {
    const { attempt } = this.round;
    if (!attempt.moves.length) return;
    attempt.rewind(step);
    attempt.helped = true;
    this.back();
  }

  restart() {
    this.undo(0);
  }

  values() {
    this.showsValues = !this.showsValues;
    this.show();
  }

  next() {
    if (!this.round.attempt.ending) return;
    this.round.next();
    this.back();
  }

  /** First show the move that lost the level; then, if asked again, play on from before it. */
  mistake() {
    const { ending, blunder } = this.round.attempt;
    if (!ending || blunder < 0) return;
    if (this.reviewing) return this.undo(blunder);
    this.back();
    this.reviewing = true;
    this.show();
  }

  watch(index = 0) {
    const { attempt } = this.round;
    const agent = attempt.level.agents[index];
    if (!agent) return;
    if (!attempt.ending) attempt.helped = true;
    this.back();
    const replay = (this.watching = Object.assign(new Attempt(attempt.level), { agent }));
    this.show();
    this.board.canvas.scrollIntoView({ block: "nearest" });
    this.timer = setInterval(() => {
      const from = replay.state;
      replay.play(agent.actions[replay.moves.length]);
      if (replay.ending) clearInterval(this.timer);
      this.show({ from });
    }, AGENT_MILLISECONDS);
  }

  /** Return to the player's own game. */
  back(marks, message) {
    clearInterval(this.timer);
    this.watching = this.reviewing = null;
    this.show(marks, message);
  }

  show(marks = {}, message = "") {
    const { round, watching, reviewing } = this;
    const { directions } = this.game;
    const attempt = watching ?? round.attempt;
    const { level, moves, ending, blunder } = attempt;
    const ahead = this.showsValues && !ending;
    if (ahead) attempt.helped = true;
    const scene = { level, state: attempt.state, choices: ahead ? attempt.choices() : [], ...marks };
    let step = ending && blunder >= 0 ? blunder : moves.length - (ahead ? 0 : 1);
    if (reviewing) {
      const choices = attempt.choices((step = blunder));
      const hint = choices.find((choice) => choice.best);
      Object.assign(scene, { state: moves[step].state, mistake: moves[step].action, choices, hint });
    }
    this.board.show(scene);
    showSheet(round);
    showProgress(round, attempt);
    showAnswers(attempt, step, directions);
    showTrail(attempt, directions);
    this.showButtons(scene);
    byId("message").textContent = message || this.news(attempt);
    byId("description").textContent = descriptionOf(level, scene.state);
  }

  news(attempt) {
    const { round, watching, game } = this;
    const news = newsOf(attempt, game.directions);
    if (watching) return `${watching.agent.name}: ${attempt.moves.length ? news : "Ready."}`;
    if (this.reviewing) return blunderStory(attempt, game.directions);
    const score = `${round.total()} of ${game.points[0] * game.roundLength} points`;
    return round.isOver ? `${news} The round is over: ${score}.` : news;
  }

  showButtons({ level, state }) {
    const { round, watching } = this;
    const { ending, moves, blunder } = round.attempt;
    for (const button of byId("pad").children) offer(button, !ending);
    offer(byId("hint"), !ending);
    offer(byId("undo"), moves.length);
    offer(byId("restart"), moves.length);
    byId("values").setAttribute("aria-pressed", this.showsValues);
    byId("back").hidden = !watching;
    byId("pad").hidden = !!watching;
    byId("next").textContent = round.isOver ? "Play again" : "Next level";
    byId("mistake").hidden = blunder < 0;
    byId("mistake").textContent = this.reviewing ? "Retry from here" : "Show the mistake";
    const inTopHalf = 2 * placeOf(level, state).row >= level.ground.length - 1;
    byId("onward").hidden = !ending || !!watching;
    byId("onward").className = inTopHalf ? "below" : "above";
  }
}

function listenToKeys(page) {
  const onButton = ({ target }) => target.matches("button") && target.offsetParent;
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const pressesButton = ["enter", " "].includes(key) && onButton(event);
    if (event.ctrlKey || event.metaKey || event.altKey || pressesButton) return;
    if (!(key in MOVE_KEYS || key in COMMAND_KEYS)) return;
    event.preventDefault();
    if (event.repeat) return; // One turn for each press, however long it is held.
    if (key in MOVE_KEYS) page.move(MOVE_KEYS[key]);
    else page[COMMAND_KEYS[key]]();
  });
}

/** A swipe goes its own way, and a tap goes from the player toward the finger. */
function listenToPointer(page, board) {
  let began = null;
  board.canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    began = { x: event.clientX, y: event.clientY };
    board.canvas.setPointerCapture(event.pointerId);
  });
  board.canvas.addEventListener("pointerup", ({ clientX, clientY, isPrimary }) => {
    if (!began || !isPrimary) return;
    const swiped = Math.hypot(clientX - began.x, clientY - began.y) >= SWIPE_PIXELS;
    const origin = swiped ? began : board.playerPoint;
    const [across, down] = [clientX - origin.x, clientY - origin.y];
    began = null;
    if (!swiped && Math.max(Math.abs(across), Math.abs(down)) < origin.cell / 2) return;
    if (Math.abs(across) > Math.abs(down)) page.move(across < 0 ? 2 : 3);
    else page.move(down < 0 ? 0 : 1);
  });
}

async function start() {
  const bytes = Uint8Array.from(atob(byId("game").textContent), (mark) => mark.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const game = await new Response(unpacked).json();
  const sprites = game.sprites.map((src) => Object.assign(new Image(), { src }));
  await Promise.all(sprites.map((sprite) => sprite.decode()));
  document.title = `Crossing: ${game.title}`;
  byId("title").textContent = game.title;
  const board = new Board(byId("board"), sprites, game.player);
  const page = new Page(game, board);
  addAgents(game.levels[0].agents, (index) => page.watch(index));
  for (const name of ["hint", "undo", "restart", "values", "next", "mistake", "back"]) {
    byId(name).addEventListener("click", () => page[name]());
  }
  for (const button of byId("pad").children) {
    button.addEventListener("click", () => page.move(game.directions.indexOf(button.id)));
  }
  listenToKeys(page);
  listenToPointer(page, board);
  document.querySelector("main").removeAttribute("aria-busy");
}

start();
