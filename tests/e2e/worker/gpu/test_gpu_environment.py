"""The variables that tell a task which cards it has, and how much of them to take."""

import pytest
from fake_gpus import Card, uuid
from gpu_scene import ONE_CARD, TWO_CARDS, Scene, sweep

TENSORFLOW = "TF_FORCE_GPU_ALLOW_GROWTH"
JAX = "XLA_PYTHON_CLIENT_PREALLOCATE"


def variables(scene, ask, *args, **options):
    """What the one task of a run finds in its environment."""
    sweep(scene.project, 1, ask, "say started; env > variables")
    scene.run(*args, **options)
    return dict(line.partition("=")[::2] for line in scene.project.lines("variables"))


def test_cards_are_named_by_integers_in_an_order_that_cuda_shares(project):
    # The driver's order, the buses' and that of speed all differ.
    scene = Scene(project, [Card("80G", "A", bus=5), Card("8G", "B", bus=9), Card("16G", bus=2)])
    env = variables(scene, "gpu_memory: 40G", env={"CUDA_DEVICE_ORDER": "FASTEST_FIRST"})
    assert (env["CUDA_VISIBLE_DEVICES"], env["CUDA_DEVICE_ORDER"]) == ("1", "PCI_BUS_ID")
    assert scene.places() == ["0"]


def test_a_mig_slice_is_named_by_its_uuid(project):
    scene = Scene(project, [Card("40G", slices=["5G", "20G"])])
    assert variables(scene, "gpu_memory: 10G")["CUDA_VISIBLE_DEVICES"] == uuid(0, 1)
    assert scene.places() == ["0.1"]


@pytest.mark.parametrize("ask", ["cpus: 1", "gpus: 0"])
@pytest.mark.parametrize("inherited", [{}, {"CUDA_VISIBLE_DEVICES": "1"}])
def test_a_task_that_asks_for_no_gpu_sees_none(project, ask, inherited):
    assert variables(Scene(project, TWO_CARDS), ask, env=inherited)["CUDA_VISIBLE_DEVICES"] == ""


@pytest.mark.parametrize("pool", ["3,1", f"{uuid(3)},{uuid(1)}", f"{uuid(3)[:12]},{uuid(1)[:12]}"])
def test_the_inherited_list_is_the_pool_and_is_passed_on_unchanged(project, pool):
    scene = Scene(project, [Card()] * 4)
    env = variables(scene, "gpus: all", env={"CUDA_VISIBLE_DEVICES": pool})
    assert env["CUDA_VISIBLE_DEVICES"] == pool
    assert "CUDA_DEVICE_ORDER" not in env
    assert scene.places() == ["3,1"]


def test_an_inherited_card_is_judged_by_its_own_readings(project):
    scene = Scene(project, [Card()] * 4)
    scene.stranger("--card 2 alloc 1G")
    env = variables(scene, "gpus: 1", env={"CUDA_VISIBLE_DEVICES": "2,3"})
    assert env["CUDA_VISIBLE_DEVICES"] == "3"


def test_devices_narrows_the_pool(project):
    scene = Scene(project, [Card()] * 3)
    assert variables(scene, "gpus: all", "--devices", "0,2")["CUDA_VISIBLE_DEVICES"] == "0,2"


@pytest.mark.parametrize("ask", ["gpus: 0.5", "gpu_memory: 4G", "gpu_memory: auto"])
def test_tensorflow_and_jax_are_kept_from_taking_all_of_a_shared_card(project, ask):
    env = variables(Scene(project, ONE_CARD), ask)
    assert (env[TENSORFLOW], env[JAX]) == ("true", "false")


def test_they_may_take_all_of_a_whole_card(project):
    assert not {TENSORFLOW, JAX} & variables(Scene(project, ONE_CARD), "gpus: 1").keys()


def test_the_users_own_settings_for_them_are_kept(project):
    ask = f"gpus: 0.5, env: {{{TENSORFLOW}: from-file}}"
    env = variables(Scene(project, ONE_CARD), ask, env={JAX: "from-shell"})
    assert (env[TENSORFLOW], env[JAX]) == ("from-file", "from-shell")


def test_devices_go_to_all_tasks_where_no_step_says_anything_of_cards(project):
    scene = Scene(project, [Card()] * 3)
    sweep(project, 1, "cpus: 1", "say started")
    assert "no step has 'gpus'" in scene.run("-q", "--devices", "0,2").stderr
    assert scene.places() == ["0,2"]


@pytest.mark.parametrize(
    ("flags", "env"), [(["--devices", "1"], {}), ([], {"CUDA_VISIBLE_DEVICES": "1"})]
)
def test_steps_from_which_named_cards_are_hidden_are_named_unless_they_say_so(project, flags, env):
    scene = Scene(project, TWO_CARDS)
    project.campaign(
        """
        steps:
          fetch: {gpus: 0, run: "true"}
          train: {gpus: 1, run: "true"}
          score: {run: 'test -z "$CUDA_VISIBLE_DEVICES"'}
        """
    )
    assert "are hidden from step 'score', for" in scene.run("-q", *flags, env=env).stderr
    assert "hidden" not in scene.run(*flags, env=env).stderr
