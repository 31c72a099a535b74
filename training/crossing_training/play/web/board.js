// The board, drawn on a canvas from the exported sprites.

const MOVE_MILLISECONDS = 190;
const LARGEST_CELL = 112;
const INK = "#14171d";
const GRADE_COLORS = { best: "#4fe0b0", slow: "#ffd36b", lost: "#ff9d73" };

class Board {
  constructor(canvas, sprites, player) {
    Object.assign(this, { canvas, sprites, player, pen: canvas.getContext("2d") });
    this.calm = matchMedia("(prefers-reduced-motion: reduce)");
    new ResizeObserver(() => this.scene && this.draw()).observe(canvas.parentElement);
  }

  /**
   * Show `scene.state` of `scene.level`, arriving from the state `scene.from` if there is one.
   * `choices` are labelled with their worth, `hint` gets an arrow and `mistake` a ring.
   */
  show(scene) {
    this.scene = scene;
    this.began = performance.now();
    this.draw();
  }

  /** The player's middle, in the window's coordinates. */
  get playerPoint() {
    const { level, state } = this.scene;
    const { row, column } = placeOf(level, state);
    const box = this.canvas.getBoundingClientRect();
    const cell = box.height / level.ground.length;
    return { x: box.left + (column + 0.5) * cell, y: box.bottom - (row + 0.5) * cell, cell };
  }

  draw() {
    cancelAnimationFrame(this.frame);
    const { level, state, from = state } = this.scene;
    const still = this.scene.from === undefined || this.calm.matches;
    const time = still ? 1 : Math.min(1, (performance.now() - this.began) / MOVE_MILLISECONDS);
    const progress = time * time * (3 - 2 * time);
    const [was, now] = [placeOf(level, from), placeOf(level, state)];
    this.fit(level);
    level.ground.forEach((tiles, row) => tiles.forEach((tile, at) => this.stamp(tile, row, at)));
    if (time < 1 && from !== state) this.drawTraffic(was.turn, progress);
    else this.drawTraffic(now.turn, 0);
    this.drawPlayer(was, now, progress);
    if (time < 1) this.frame = requestAnimationFrame(() => this.draw());
    else this.drawMarks();
  }

  /** Size the canvas so that a cell is a whole number of the screen's pixels, and no seams show. */
  fit({ ground }) {
    const { canvas } = this;
    const [rows, width, room] = [ground.length, ground[0].length, canvas.parentElement];
    const size = Math.min(room.clientWidth / width, room.clientHeight / rows, LARGEST_CELL);
    this.cell = Math.max(1, Math.floor(size * devicePixelRatio));
    if (canvas.width !== width * this.cell) canvas.width = width * this.cell;
    if (canvas.height !== rows * this.cell) canvas.height = rows * this.cell;
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    this.pen.imageSmoothingQuality = "high";
  }

  middle(row, column) {
    return [(column + 0.5) * this.cell, this.canvas.height - (row + 0.5) * this.cell];
  }

  stamp(sprite, row, column, scale = 1) {
    const [[x, y], size] = [this.middle(row, column), this.cell * scale];
    this.pen.drawImage(this.sprites[sprite], x - size / 2, y - size / 2, size, size);
  }

  drawTraffic(turn, progress) {
    const { traffic, ground } = this.scene.level;
    const width = ground[0].length;
    for (const { row, speed, columns, sprites } of traffic[turn]) {
      columns.forEach((column, index) => {
        const left = (((column + speed * progress) % width) + width) % width;
        this.stamp(sprites[index], row, left);
        if (left > width - 1) this.stamp(sprites[index], row, left - width);
      });
    }
  }

  drawPlayer(was, now, progress) {
    const ending = progress === 1 && this.scene.level.endings[this.scene.state];
    const hop = Math.sin(Math.PI * progress);
    const row = was.row + (now.row - was.row) * progress + 0.15 * hop;
    const column = was.column + (now.column - was.column) * progress;
    const sprite = ending ? this.player[ending] : this.player.glances[now.column - was.column + 1];
    this.stamp(sprite, row, column, ending === "crash" ? 1.25 : 1 + 0.1 * hop);
  }

  drawMarks() {
    const { level, choices = [], hint, mistake } = this.scene;
    for (const choice of choices.filter((move) => !move.rejected)) {
      const { row, column } = placeOf(level, choice.target);
      const grade = gradeOf(choice);
      this.drawLabel(row, column, grade === "lost" ? "×" : choice.toGoal, GRADE_COLORS[grade]);
    }
    for (const choice of choices) {
      const { row, column } = placeOf(level, choice.target);
      if (choice.action === mistake) this.drawRing(row, column, GRADE_COLORS.lost);
      if (choice.action === hint?.action) this.drawRing(row, column, GRADE_COLORS.best);
    }
    if (hint && !choices.length) {
      const { row, column } = placeOf(level, hint.target);
      this.stamp(this.player.arrows[hint.action], row, column);
    }
  }

  /** A label stays large enough to read, so on a small board it fills its cell. */
  get labelRadius() {
    return Math.max(0.27 * this.cell, Math.min(0.48 * this.cell, 11 * devicePixelRatio));
  }

  /** The ring goes round the label, even if it must then overlap the cells beside it. */
  drawRing(row, column, color) {
    const [{ pen, cell }, [x, y]] = [this, this.middle(row, column)];
    const thickness = Math.max(0.07 * cell, 2 * devicePixelRatio);
    const reach = Math.max(0.45 * cell, this.labelRadius + 1.5 * thickness);
    pen.beginPath();
    pen.roundRect(x - reach, y - reach, 2 * reach, 2 * reach, 0.18 * cell);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.8 * thickness }).stroke();
    Object.assign(pen, { strokeStyle: color, lineWidth: thickness }).stroke();
  }

  drawLabel(row, column, text, color) {
    const [{ pen, labelRadius: radius }, [x, y]] = [this, this.middle(row, column)];
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: color }).fill();
    Object.assign(pen, { strokeStyle: INK, lineWidth: radius / 7 }).stroke();
    Object.assign(pen, { fillStyle: INK, textAlign: "center", textBaseline: "middle" });
    pen.font = `700 ${1.1 * radius}px system-ui, sans-serif`;
    pen.fillText(text, x, y + 0.06 * radius, 1.6 * radius);
  }
}
