import json
from pathlib import Path

import pytest

import sabounds as sb
from sabounds.io.saved_plan import checksum

TARGET = ("--accuracy", "0.1", "--delta", "0.01")
RELEASED = sorted(Path(__file__).with_name("saved").glob("*.json"))


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    path = tmp_path_factory.mktemp("plans") / "plan.json"
    sb.save(sb.plan(sb.load("example:p3"), accuracy=0.1, delta=0.01, anytime=True), path)
    return path.read_text()


def checked(cli, tmp_path, document):
    path = tmp_path / "plan.json"
    path.write_text(json.dumps(document))
    return cli("check", path, "--json")


@pytest.mark.parametrize(
    "question",
    [
        ("example:p2", *TARGET),
        ("example:p5", *TARGET, "--horizon", "1e6"),
        ("example:p3", *TARGET, "--stepsize", "3/(k+3)"),
        ("example:p4", *TARGET, "--method", "paper"),
        ("example:sgd", "--accuracy", "0.1", "--mean-square"),
        ("example:p1", "--accuracy", "5", "--delta", "1e-400"),
    ],
)
def test_a_saved_plan_replays(cli, tmp_path, question):
    made = cli("plan", *question, "--save", tmp_path / "plan.json", "--json").json
    replayed = cli("check", tmp_path / "plan.json", "--json")
    assert replayed.status == 0 and replayed.json["samples"] == made["samples"]


def test_plans_of_every_released_format_still_replay():
    assert RELEASED and [path.name for path in RELEASED if not sb.check(path).valid] == []


def test_an_edited_file_is_rejected(cli, tmp_path, document):
    outcome = checked(cli, tmp_path, json.loads(document) | {"lower_bound": "7"})
    assert outcome.status == 1 and "altered" in outcome.json["reason"]


def lower_noise(plan):
    plan["certificate"]["legs"][5][1] -= 0.02


def spend_more(plan):
    for leg in plan["certificate"]["legs"]:
        leg[2] -= 0.1


def stop_early(plan):
    del plan["certificate"]["legs"][-5:]


def repeat_a_block(plan):
    plan["certificate"]["legs"].insert(3, plan["certificate"]["legs"][3])


@pytest.mark.parametrize(
    "forge",
    [
        lambda plan: plan.update(samples=str(int(plan["samples"]) * 9 // 10)),
        lambda plan: plan.update(accuracy="0.099"),
        lambda plan: plan.update(delta="0.009"),
        lambda plan: plan["stepsize"].update(alpha="9"),
        lambda plan: plan.update(certificate={}),
        lambda plan: plan.update(certificate=[1]),
        lambda plan: plan["certificate"].update(log_trap=None),
        lambda plan: plan["certificate"].update(geometry="smooth?"),
        lower_noise,
        spend_more,
        stop_early,
        repeat_a_block,
    ],
)
def test_a_false_claim_with_a_fresh_checksum_is_rejected(cli, tmp_path, document, forge):
    plan = json.loads(document)
    assert checked(cli, tmp_path, plan).status == 0
    forge(plan)
    assert checked(cli, tmp_path, plan | {"checksum": checksum(plan)}).status == 1


@pytest.mark.parametrize("content", [[1], {"format": "sabounds-plan", "format_version": 99}])
def test_other_files_are_bad_input(cli, tmp_path, content):
    outcome = checked(cli, tmp_path, content)
    assert outcome.status == 2 and outcome.out == ""
