import re

import pytest

from crossing_env import CrossingVectorEnv
from tests.helpers import ROOT


def test_the_lines_for_cleanrl_print_every_episodes_true_return(monkeypatch, capsys):
    page = (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8")
    code = re.search("## CleanRL.*?```python\n(.*?)```", page, re.S)[1]
    step, true_returns = CrossingVectorEnv.step, []

    def watched(envs, actions):
        *_, info = result = step(envs, actions)
        if final := info.get("final_info"):
            true_returns.extend((final["best_return"] - final["regret"])[info["_final_info"]])
        return result

    monkeypatch.setattr(CrossingVectorEnv, "step", watched)
    # A limit of three steps makes sure of time-outs.
    exec(code.replace("autoreset_mode=", "report_regret=True, max_steps=3, autoreset_mode="), {})
    printed = re.findall("episodic_return=(.*)", capsys.readouterr().out)
    assert len(printed) > 60
    assert list(map(float, printed)) == pytest.approx(true_returns, abs=1e-9)
