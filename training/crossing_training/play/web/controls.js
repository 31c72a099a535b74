// Keys, touches and buttons, and the command that each gives.

const SWIPE_PIXELS = 24;
const DOUBLE_TAP_MILLISECONDS = 500;
const PLAY_KEYS = {
  ...{ arrowup: "up", arrowdown: "down", arrowleft: "left", arrowright: "right" },
  ...{ w: "up", s: "down", a: "left", d: "right" },
  ...{ h: "hint", u: "undo", z: "undo", backspace: "undo", r: "restart", v: "values" },
  ...{ enter: "next", " ": "next", n: "next", m: "mistake", p: "watch", escape: "back" },
  "?": "rules",
};
const REPLAY_KEYS = {
  ...PLAY_KEYS,
  ...{ arrowleft: "backward", arrowright: "forward", a: "backward", d: "forward" },
  ...{ " ": "toggle", p: "toggle" },
};

/** Every control ends up here, so none can reach the player's game while an agent is on screen. */
function run(page, command) {
  const action = page.game.directions.indexOf(command);
  if (command === "rules") showRules();
  else if (command === "more") document.querySelector(".cards").scrollIntoView();
  else if (["values", "back"].includes(command)) page[command]();
  else if (["toggle", "forward", "backward"].includes(command)) page.replay?.[command]();
  else if (page.replay) return;
  else if (action >= 0) page.move(action);
  else page[command]();
}

/** Enter does nothing on the score sheet, so the focus rests there when a second one could harm. */
function restFocus() {
  byId("sheet").focus({ preventScroll: true });
}

function showRules() {
  if (document.activeElement !== byId("rules")) restFocus(); // Closing them returns it there.
  byId("help").showModal();
}

/** For a button that gives way to something else, which a double tap would then hit. */
function ignoreSecondTap() {
  document.body.animate({ pointerEvents: ["none", "none"] }, DOUBLE_TAP_MILLISECONDS);
}

function listenToButtons(page) {
  for (const button of document.querySelectorAll(".screen button, #clear")) {
    button.addEventListener("click", () => run(page, button.id));
  }
  [...byId("agents").children].forEach((button, index) => {
    button.addEventListener("click", () => page.watch(index));
  });
  byId("back").addEventListener("click", restFocus);
  const givingWay = "#next, #again, #mistake, #back, #rules, #more, #agents button, dialog button";
  for (const button of document.querySelectorAll(givingWay)) {
    button.addEventListener("click", ignoreSecondTap);
  }
}

function listenToKeys(page) {
  const takesEnter = ({ target }) => target.matches("button, a, #sheet") && target.offsetParent;
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const command = (page.replay ? REPLAY_KEYS : PLAY_KEYS)[key];
    const isTaken = ["enter", " "].includes(key) && takesEnter(event);
    if (event.ctrlKey || event.metaKey || event.altKey || isTaken) return;
    if (!command || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat) run(page, command); // One turn for each press, however long it is held.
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
    if (Math.abs(across) > Math.abs(down)) run(page, across < 0 ? "left" : "right");
    else run(page, down < 0 ? "up" : "down");
  });
}

async function start() {
  const packed = byId("game").textContent;
  const bytes = Uint8Array.from(atob(packed), (mark) => mark.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const game = await new Response(unpacked).json();
  const sprites = game.sprites.map((src) => Object.assign(new Image(), { src }));
  await Promise.all(sprites.map((sprite) => sprite.decode()));
  document.title = `Crossing: ${game.title}`;
  byId("title").textContent = game.title;
  const board = new Board(byId("board"), sprites, game.player);
  const page = new Page(game, board, new SavedRound(packed));
  if (game.manual) Object.assign(byId("manual"), { href: game.manual, hidden: false });
  addAgents(game.levels[0].agents);
  addLegend(game);
  listenToButtons(page);
  listenToKeys(page);
  listenToPointer(page, board);
  document.querySelector("main").removeAttribute("aria-busy");
}

start();
