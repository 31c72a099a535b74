#!/usr/bin/env bash
# Installs the project as strangers would, outside the checkout, and does their jobs with it.
set -euo pipefail
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# This builds the sdist, and then the wheel from the sdist.
.venv/bin/python -m build --outdir "$scratch/dist" . >"$scratch/build.log" 2>&1 ||
  { cat "$scratch/build.log"; exit 1; }
for name in plain full; do .venv/bin/python -m venv "$scratch/$name"; done

# Many users' own projects have folders with these names.
mkdir -p "$scratch/project/agents" "$scratch/project/training"
cd "$scratch/project"
touch agents/__init__.py training/__init__.py
echo 'def up(observation): return 0' >agents/mine.py
printf '.....\n.....\n.X... +1\n..@..\n' >road.txt

echo "The wheel, with no extras"
../plain/bin/pip install --quiet ../dist/*.whl
../plain/bin/python - <<'PYTHON'
from importlib.metadata import files
from importlib.util import find_spec

import gymnasium

assert find_spec("torch") is None
shipped = {str(path) for path in files("crossing-env")}
packages = {"crossing_env", "crossing_agents", "crossing_training"}
assert {path.split("/")[0] for path in shipped if path.endswith(".py")} == packages
assert {f"{package}/py.typed" for package in packages} <= shipped
env = gymnasium.make("crossing_env:Crossing/Medium-v0")
env.reset(seed=0)
assert env.step(1)[4]["rejected"]
PYTHON
crossing=../plain/bin/crossing
$crossing solve road.txt | grep "Par 4: left up up up"
$crossing check easy road.txt | grep " 0 failed"
printf 'awwwq' | $crossing play road.txt | grep -c "10 of 10 points" >/dev/null
$crossing bench medium --policy lookahead-3 --baseline agents.mine:up --min-win-rate 0.9 \
  --json results.json --csv episodes.csv
$crossing watch easy --gif easy.gif
$crossing play easy --html game.html
$crossing probe q-learning --only timeouts | grep "Every probe passed"

# The script's own environment has an older Gymnasium, and not this package.
"${OLD_PYTHON:-../plain/bin/python}" -m venv ../old
../old/bin/pip install --quiet gymnasium==0.29.1 gym==0.26.2 "numpy<2"
cp "$checkout/tests/crossing_training/auditing/numpy_learner.py" train.py
audit_scripts() {
  $crossing audit -- ../old/bin/python train.py loop=workers | grep "Every check that applies passed"
  status=0
  $crossing audit -- ../old/bin/python train.py library=gym loop=single bug=timeout-ends \
    >audit.txt || status=$?
  [[ $status == 1 ]] && grep "Suspects: timeouts" audit.txt || { cat audit.txt; exit 1; }
}
audit_scripts

for needs_extra in "train easy" "bench easy --policy ppo" "bench easy --policy random --html a.html" \
  "dataset easy" "sweep easy" "suite"; do
  status=0
  message=$($crossing $needs_extra 2>&1) || status=$?
  [[ $status == 2 && $message == error:*"pip install"* && $message != *$'\n'* ]] ||
    { echo "crossing $needs_extra: $message"; exit 1; }
done

# The user's learner must stand beside the published ones, which ship in the package.
echo 'def learn(env_id, steps, gamma, seed): return lambda observation: 0' >agents/idle.py
enter_the_suite() {
  $crossing suite agents.idle:learn --task basic --seeds 0 --out "$1" --html "$1.html" >"$1.txt"
  grep -q "idle" "$1.txt" && grep -q "a2c" "$1.txt"
}

echo "The wheel, with the report extra"
../plain/bin/pip install --quiet "$(echo ../dist/*.whl)[report]"
enter_the_suite from-the-wheel

echo "The last commit by its git URL, with no extras"
../full/bin/pip install --quiet "crossing-env @ git+file://localhost$checkout"
crossing=../full/bin/crossing
audit_scripts

echo "The same, with the train extra"
../full/bin/pip install --quiet --constraint "$checkout/constraints.txt" \
  "crossing-env[train] @ git+file://localhost$checkout"
$crossing train easy --steps 40000 --out runs/first
$crossing bench easy --policy runs/first --policy ppo --min-win-rate 0.8 --html report.html
train_check_and_audit() {
  $crossing train easy --algo pqn --out "runs/$1" | grep "The agent wins"
  $crossing bench easy --policy "runs/$1" --min-win-rate 0.9
  $crossing check CartPole-v1 | grep " 0 failed"
  $crossing audit -- ../old/bin/python train.py loop=single | grep "Every check that applies passed"
}
train_check_and_audit from-git
$crossing probe a2c --only rewards | grep "Every probe passed"
enter_the_suite from-git

echo "The wheel, with the train extra"
../full/bin/pip install --quiet --force-reinstall --no-deps ../dist/*.whl
train_check_and_audit from-the-wheel
