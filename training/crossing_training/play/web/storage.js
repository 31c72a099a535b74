// The round, kept for as long as its tab is open, so that a reload or Back loses nothing.

class SavedRound {
  /** `packed` ends with gzip's checksum, so another game at this address starts afresh. */
  constructor(packed) {
    this.key = `crossing ${location.pathname} ${packed.slice(-16)}`;
  }

  save({ dealt, attempts }) {
    const played = attempts.map(({ moves, helped }) => ({
      actions: moves.map((move) => move.action),
      helped,
    }));
    try {
      sessionStorage.setItem(this.key, JSON.stringify({ first: dealt - played.length, played }));
    } catch {
      // A browser may forbid storage, as in a sandboxed frame. The game still plays.
    }
  }

  /** The saved round, played again move by move, or else a new one. */
  load(game) {
    try {
      const { first, played } = JSON.parse(sessionStorage.getItem(this.key));
      const round = new Round(game, first);
      played.forEach(({ actions, helped }, index) => {
        if (index) round.next();
        for (const action of actions) round.attempt.play(action);
        round.attempt.helped = helped;
      });
      return round;
    } catch {
      return new Round(game);
    }
  }
}
