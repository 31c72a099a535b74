import re
from dataclasses import replace

import numpy as np
import pytest
from crossing_training import SuiteReport
from crossing_training.suite import plots
from crossing_training.suite.findings import findings
from matplotlib.figure import Figure
from PIL import Image
from scipy import stats


def test_the_figures_are_scipys(make_run):
    scores = {"Basic": [0.2, 0.5, 0.6, 0.9, 0.55] * 2, "Board": [-0.4, 0.1, 0.3, 0.35, 0.2] * 2}
    runs = [make_run("mine", task, *pair) for task in scores for pair in enumerate(scores[task])]
    mine = SuiteReport(runs, []).to_dict()["learners"][0]
    basic = mine["tasks"]["Basic"]
    assert basic["score"]["value"] == pytest.approx(0.55)
    interval = stats.ttest_1samp(scores["Basic"], 0).confidence_interval()
    assert basic["score"]["interval"] == pytest.approx(list(interval))
    assert basic["curve"]["value"][-1] == pytest.approx(0.55)
    pooled = scores["Basic"] + scores["Board"]
    assert mine["interquartile_mean"]["value"] == pytest.approx(stats.trim_mean(pooled, 0.25))
    assert mine["profile"]["value"][40] == pytest.approx(4 / 10)
    assert mine["mean"]["value"] == pytest.approx(0.33)
    board = mine["tasks"]["Board"]
    assert board["score"] == {"value": pytest.approx(0.11), "interval": None, "range": [-0.4, 0.35]}
    assert (basic["learned_nothing"], board["learned_nothing"]) == (0, 4)


def test_two_seeds_show_their_range_and_the_figure_hides_no_seed(make_run):
    runs = [make_run("mine", "Basic", *pair) for pair in enumerate([-0.8, 0.98])]
    assert re.search(r"mine † +0\.09 \(-0\.80 to 0\.98\)", str(SuiteReport(runs, [])))
    axes = Figure().subplots()
    plots.task_scores(axes, *findings(runs, ["Basic"]))
    assert axes.get_ylim()[0] < -0.8
    assert axes.collections[0].get_offsets()[:, 1].tolist() == [-0.8, 0.98]


def test_the_terminal_marks_what_a_reader_must_know(make_run):
    runs = [make_run("greedy", task, 0, 0.9, budgets=2) for task in ("Basic", "Board")]
    runs += [make_run("partial", "Basic", seed, 0.5, budgets=1.04) for seed in range(10)]
    text = str(SuiteReport(runs, []))
    assert "over-budget: greedy overran the budget, on Basic, Board." in text
    assert "partial has no overall score without Board." in text
    assert re.search(r"greedy \(over-budget\) † +0\.90 +90% +1 +200,000 +1\.0", text)
    assert re.search(r"partial +0\.50 \[0\.50, 0\.50\] +50% +10 ", text)
    assert "board search (ceiling)" in text
    assert "lookahead-3 (reference)" in text
    assert "Memory" not in text


def test_users_text_stays_text_and_odd_runs_can_be_drawn(make_run, tmp_path):
    name = "<script>[red]$x^$\x1b"
    plain = make_run("_plain", "Basic", 0, -0.5)
    runs = [make_run(name, "Basic", seed, seed / 3) for seed in range(3)]
    runs += [replace(plain, measured=replace(plain.measured, curve=[], steps=None))]
    runs += [replace(plain, learner="broken", measured=None, error="<b>no</b>")]
    report = SuiteReport(runs, [])
    report.write_html(tmp_path / "page.html")
    report.write_figure(tmp_path / "figure.pdf")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;[red]" in page
    assert "&lt;b&gt;no" in page
    assert not re.search(r'<script|\x1b|(src|href)="(?!data:)', page)
    assert "<script>[red]$x^$\\x1b" in str(report)
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match="exists already"):
        report.write_html(tmp_path / "page.html")


def test_with_no_learner_it_shows_the_published_results_and_writes_no_folder(crossing, tmp_path):
    status, out, _ = crossing("suite")
    assert (status, list(tmp_path.iterdir())) == (0, [])
    assert "Overall, on 6 tasks" in out
    assert "recurrent-ppo" in out


def test_a_task_with_failed_seeds_is_marked_in_every_table(make_run, tmp_path):
    good = make_run("mine", "Basic", 0, 0.9)
    failed = [replace(good, seed=seed, measured=None, error="no") for seed in (1, 2)]
    report = SuiteReport([good, *failed, replace(failed[0], task="Board")], [])
    assert re.search(r"mine †\* +0\.90 +90% +1 of 3", str(report))
    assert re.search(r"mine \* +failed +- +0 of 1", str(report))
    for kind in ("csv", "md"):
        report.write_table(tmp_path / f"scores.{kind}")
    assert "mine,0.9000,,,0,failed:Basic failed:Board" in (tmp_path / "scores.csv").read_text()
    assert r"| 0.90 \* | failed \* |" in (tmp_path / "scores.md").read_text()


def test_dead_runs_are_named_with_their_task_and_one_task_has_one_table_of_scores():
    text = str(SuiteReport([], ["Planning", "Exploration"]))
    assert "ppo learned nothing in 4 of 10 runs on Exploration." in text
    alone = str(SuiteReport([], ["Exploration"]))
    assert ("Overall" in alone, "Scores run from" in alone) == (False, True)


def test_a_figure_shows_curves_below_zero_and_all_of_a_long_name(make_run, tmp_path):
    names = [f"mine (schedule={'w' * 30}, note={'x' * 40}, rate={rate})" for rate in (1, 2, 3)]
    runs = [make_run(name, "Basic", 0, 0.5) for name in names]
    runs[0].measured.curve[0] = (50_000, -2.0)
    SuiteReport(runs, []).write_figure(tmp_path / "figure.png")
    SuiteReport(runs, []).write_figure(tmp_path / "figure.svg")
    legend = np.array(Image.open(tmp_path / "figure.png").convert("L"))[:150]
    assert legend[:, :3].min() == legend[:, -3:].min() == 255 > legend.min()
    texts = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert all(words in texts for words in ("rate=1)", "rate=2)", "rate=3)", "\u22122"))


def test_a_profile_counts_the_scores_above_each_threshold(make_run):
    runs = [make_run("mine", "Basic", *pair) for pair in enumerate([0.0, 0.0, 0.29, 1.0])]
    profile = SuiteReport(runs, []).to_dict()["learners"][0]["profile"]["value"]
    assert [profile[at] for at in (0, 28, 29, 100)] == [0.5, 0.5, 0.25, 0]
