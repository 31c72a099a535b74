// An agent's recorded game, which runs by itself and can be paused and stepped.

const AGENT_MILLISECONDS = 420;

class Replay extends Attempt {
  /** `show` is called after each change, with the state that a move came from. */
  constructor(level, agent, show) {
    super(level);
    Object.assign(this, { agent, show, timer: null });
  }

  /** Pause, or else play on. A game that has ended plays from its start. */
  toggle() {
    if (this.timer) {
      this.stop();
    } else {
      if (this.ending) this.rewind(0);
      this.timer = setInterval(() => this.advance(), AGENT_MILLISECONDS);
    }
    this.show();
  }

  forward() {
    this.stop();
    if (!this.ending) this.advance();
  }

  backward() {
    this.stop();
    if (this.moves.length) this.rewind(this.moves.length - 1);
    this.show();
  }

  stop() {
    clearInterval(this.timer);
    this.timer = null;
  }

  advance() {
    const from = this.state;
    this.play(this.agent.actions[this.moves.length]);
    if (this.ending) this.stop();
    this.show({ from });
  }
}
