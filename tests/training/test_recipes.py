import math
import re
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.demr_sweep import GROUPS
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.settings import parse_overrides
from momentfinder.papers.evidential.head import Belief
from momentfinder.papers.evidential.losses import evidential_losses, student_nll
from momentfinder.papers.training.recipe import Stage, bundled_names, read_recipe
from momentfinder.papers.training.samples import StepDataset
from momentfinder.papers.training.schedule import Schedule


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_recipe_reads_and_survives_json(name):
    recipe = read_recipe(name)
    assert type(recipe).model_validate_json(recipe.model_dump_json()) == recipe


@pytest.mark.parametrize("group", GROUPS)
def test_the_variants_of_a_table_or_figure_are_settings(group):
    recipes = [
        read_recipe("demr-qvhighlights", parse_overrides(each.split())) for each in GROUPS[group].values()
    ]
    assert len({recipe.model_dump_json() for recipe in recipes}) >= len(recipes) - 3 * (group == "figure4")


@pytest.mark.parametrize("grounder", ["demr", "evident"])
def test_every_recipe_and_setting_that_the_reference_names_exists(grounder):
    text = (Path(__file__).parents[2] / "docs" / "reference" / f"{grounder}.md").read_text(encoding="utf-8")
    assert set(re.findall(r"[` ]((?:demr|evident|lora)-[a-z-]+)[` ]", text)) <= set(bundled_names())
    assignments = set(re.findall(r"(?<=[` \n])[a-z_.]+=[\w./-]+", text))
    assert assignments
    for assignment in assignments:
        read_recipe(f"{grounder}-small", parse_overrides([assignment]))


def test_a_stages_setting_without_its_name_is_for_every_stage_that_runs():
    recipe = read_recipe("evident-small", {"pointing.max_steps": 9, "max_steps": 2})
    assert [stage.max_steps for stage in recipe.stages.values()] == [2, 9, 2, 2]
    assert recipe.changed({"glancing.epochs": 0}).changed({"epochs": 1}).active_stages == [
        "pointing",
        "practising",
        "grounding",
    ]


def test_only_our_own_recipe_warms_up():
    assert [name for name in bundled_names() if "pointing" in read_recipe(name).stages] == ["evident-small"]


def test_a_file_extends_a_recipe_and_set_changes_both(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "demr-charades"\n[model.fusion]\nblocks = 2')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\r\nseed = 4\r\n', encoding="utf-8-sig")
    recipe = read_recipe(tmp_path / "mine.toml", {"grounding.epochs": 7})
    fusion = recipe.model.fusion
    assert (recipe.seed, fusion.blocks, fusion.width, recipe.stages["grounding"].epochs) == (4, 2, 1024, 7)


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        ("seed = ", {}, "not valid TOML"),
        ("seed = 1", {}, "set `grounder`"),
        ('extends = "mine.toml"', {}, "extends itself"),
        ('extends = "demr-smal"', {}, "Unknown recipe demr-smal.*demr-small"),
        ('extends = "demr-small"\nmodel.fusion.widht = 8', {}, "model.fusion.widht: no such setting"),
        ('extends = "demr-small"', {"widht": 8}, "Did you mean width"),
        ('extends = "demr-small"', {"heads": 5}, "multiple of heads"),
        ('extends = "demr-small"', {"reconstruction.epochs": 0, "grounding.epochs": 0}, "nothing to train"),
    ],
)
def test_a_bad_recipe_is_explained(tmp_path, text, overrides, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(MomentFinderError, match=message):
        read_recipe(tmp_path / "mine.toml", overrides)


@pytest.mark.parametrize("name", ["qvhighlights", "charades", "tacos", "charades-cd", "activitynet-cd"])
def test_a_papers_pass_holds_what_one_of_four_gpus_does_and_geom_counts_twice(name):
    recipe = read_recipe(f"demr-{name}")
    for stage, each in {"reconstruction": 128, "grounding": 32}.items():
        steps = StepDataset(Echo(), range(999), (0,), *recipe.batch_sizes(stage))
        assert [len(micro.batch) for micro in steps[0]] == [each] * 4
    belief, shares = Belief(*torch.rand(4, 5, 2) + 0.1), torch.full([5], 0.2)
    terms = evidential_losses(belief, torch.zeros(5, 2), shares, recipe.model.evidential)
    assert terms["nll"].item() == pytest.approx(
        1e-3 * 2 * student_nll(belief, torch.zeros(5, 2)).mean().item(), abs=1e-7
    )


def test_the_papers_schedule_warms_up_for_10_epochs_and_drops_at_160():
    schedule = Schedule(read_recipe("demr-qvhighlights").stages["grounding"], 1)
    rates = [schedule.learning_rate(epoch, 0) / 1e-4 for epoch in (0, 9, 10, 159, 160)]
    assert rates == pytest.approx([0.05, 0.95, 1, 1, 0.1], abs=1e-3)


def test_a_cosine_may_span_more_epochs_than_are_run():
    schedule = Schedule(Stage(epochs=2, schedule_epochs=5, learning_rate=1, schedule="cosine"), 1000)
    assert schedule.steps == 2000
    assert schedule.learning_rate(1999, 0) == pytest.approx((1 + math.cos(0.4 * math.pi)) / 2, abs=1e-3)


def test_a_time_budget_squeezes_the_schedule():
    schedule = Schedule(Stage(epochs=99, learning_rate=1, schedule="cosine", max_minutes=2), 1000)
    assert schedule.learning_rate(3, 60) == pytest.approx(0.5)
    assert schedule.done(3, 121) == 1


class Echo:
    def collate(self, samples, draws):
        return samples


@given(st.integers(1, 20), st.integers(1, 9), st.integers(1, 4), st.integers(1, 3))
def test_an_epoch_weighs_each_sample_once_however_it_is_shared(count, batch, micro, processes):
    shared = [
        StepDataset(Echo(), range(count), (0,), batch, micro, rank, processes) for rank in range(processes)
    ]
    seen = []
    for step in range(shared[0].per_epoch):
        parts = [steps[step] for steps in shared]
        everything = [each for part in parts for each in part]
        assert len({len(part) for part in parts}) == 1
        assert max(len(each.batch) for each in everything) <= micro
        assert sum(each.share for each in everything) == pytest.approx(1)
        seen += [sample for each in everything if each.share for sample in each.batch]
    assert sorted(seen) == list(range(count))
