// What the player can do to the round, and what is on screen.

/** Besides playing, the page can be showing an agent's `replay`, or `reviewing` a mistake. */
class Page {
  constructor(game, board, saved) {
    Object.assign(this, { game, board, saved, round: saved.load(game), showsValues: false });
    this.back();
  }

  move(action) {
    const { attempt } = this.round;
    if (attempt.ending) return;
    const from = attempt.state;
    attempt.play(action);
    attempt.takenBack = null;
    this.show({ from });
    // Enter then goes on to the next level, but never clears a finished sheet.
    if (attempt.ending) byId(this.round.isOver ? "sheet" : "next").focus({ preventScroll: true });
  }

  hint() {
    const { attempt } = this.round;
    if (attempt.ending) return;
    attempt.helped = true;
    const choices = attempt.choices();
    const hint = choices.find((choice) => choice.best && choice.inTime);
    this.back({ hint }, adviceOf(hint, choices, this.game.directions));
  }

  undo(step = this.round.attempt.moves.length - 1) {
    const { attempt } = this.round;
    if (!attempt.canGoBack) return;
    attempt.takenBack = { action: attempt.moves[step].action, fatal: step === attempt.blunder };
    attempt.rewind(step);
    attempt.helped = true;
    this.back();
  }

  restart() {
    const { attempt } = this.round;
    if (!attempt.canGoBack) return;
    attempt.rewind(0);
    Object.assign(attempt, { takenBack: null, helped: true });
    this.back({}, "Restarted. You are back at the start of this level.");
  }

  values() {
    this.showsValues = !this.showsValues;
    this.show();
  }

  next() {
    if (this.round.attempt.ending && !this.round.isOver) this.deal();
  }

  again() {
    byId("question").showModal();
  }

  clear() {
    if (this.round.isOver) this.deal();
  }

  /** Values count as help, so each level begins without them. */
  deal() {
    this.round.next();
    this.showsValues = false;
    this.back();
  }

  /** First show the move that lost the level; then, if asked again, play on from before it. */
  mistake() {
    const { ending, blunder } = this.round.attempt;
    if (!ending || blunder < 0) return;
    if (this.reviewing) return this.undo(blunder);
    this.reviewing = true;
    this.show();
  }

  watch(index = 0) {
    const { attempt } = this.round;
    const agent = attempt.level.agents[index];
    if (!agent) return;
    if (!attempt.ending) attempt.helped = true;
    this.back();
    this.replay = new Replay(attempt.level, agent, (marks) => this.show(marks));
    this.replay.toggle();
    byId("toggle").focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  /** Return to the player's own game. */
  back(marks, message) {
    this.replay?.stop();
    this.replay = this.reviewing = null;
    this.show(marks, message);
  }

  show(marks = {}, message = "") {
    const { round, replay, reviewing } = this;
    const { directions } = this.game;
    const attempt = replay ?? round.attempt;
    const { level, moves, ending, blunder, takenBack } = attempt;
    const ahead = this.showsValues && !ending;
    if (ahead) attempt.helped = true;
    const scene = { level, state: attempt.state, choices: ahead ? attempt.choices() : [], ...marks };
    let step = takenBack ? -1 : moves.length - 1;
    if (ahead) step = moves.length;
    if (ending && blunder >= 0) step = blunder;
    if (reviewing) {
      const choices = attempt.choices(step);
      const hint = choices.find((choice) => choice.best);
      Object.assign(scene, { state: moves[step].state, mistake: moves[step].action, choices, hint });
    }
    this.saved.save(round);
    this.board.show(scene);
    showSheet(round);
    showProgress(round, attempt);
    showAnswers(attempt, step, directions);
    showTrail(attempt, directions);
    this.showButtons();
    byId("message").textContent = message || this.news(attempt);
    byId("description").textContent = descriptionOf(level, scene.state);
    byId("rewards").textContent = rewardsOf(level);
  }

  news(attempt) {
    const { round, replay, game } = this;
    const news = newsOf(attempt, game.directions);
    if (replay) return `${replay.agent.name}: ${attempt.moves.length ? news : "Ready."}`;
    if (this.reviewing) return blunderStory(attempt, game.directions);
    const score = `${round.total()} of ${game.points[0] * game.roundLength} points`;
    return round.isOver ? `${news} The round is over: ${score}.` : news;
  }

  showButtons() {
    const { round, replay } = this;
    const { ending, blunder, canGoBack } = round.attempt;
    for (const button of byId("pad").children) offer(button, !ending);
    offer(byId("hint"), !replay);
    offer(byId("undo"), canGoBack && !replay);
    offer(byId("restart"), canGoBack && !replay);
    byId("values").setAttribute("aria-pressed", this.showsValues);
    byId("pad").hidden = !!replay;
    byId("replay").hidden = !replay;
    byId("toggle").textContent = replay?.timer ? "Pause" : "Play";
    offer(byId("backward"), replay?.moves.length);
    offer(byId("forward"), !replay?.ending);
    const ended = !!ending && !replay;
    byId("hint").hidden = byId("values").hidden = ended;
    byId("next").hidden = !ended || round.isOver;
    byId("again").hidden = !ended || !round.isOver;
    byId("mistake").hidden = !ended || blunder < 0;
    byId("mistake").textContent = this.reviewing ? "Retry here" : "Show mistake";
  }
}
