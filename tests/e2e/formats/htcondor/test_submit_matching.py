"""Requirements decide which card a job gets, or say why there is none."""

import shutil

import pytest
from fake_gpus import Card
from gpu_scene import Scene
from harness import REPOSITORY
from submit_files import configure, planned, run_job, write_job

CARDS = [
    Card("8G", "GeForce RTX 2070", capability=7.5),
    Card("16G", "Tesla P100", capability=6.0),
    Card("24G", "GeForce RTX 3090", capability=8.6),
    Card("80G", "A100", capability=8.0),
]


@pytest.fixture
def scene(project):
    return Scene(project, CARDS)


def write_gpu_job(project, commands):
    write_job(project, "echo $CUDA_VISIBLE_DEVICES $@ >> cards", f"request_gpus = 1\n{commands}")


def test_the_example_lands_on_the_one_card_that_meets_its_requirements(project, scene):
    shutil.copytree(REPOSITORY / "examples" / "submit-file", project.path, dirs_exist_ok=True)
    flags = ["--no-container", "--attr", "HasWeka=true", "--metric", r"loss=loss (\S+)"]
    project.muster("run", "train.sub", *flags)
    assert [project.lines(f"c1.p{job}.out")[0] for job in (0, 1)] == ["on GPU 2"] * 2
    assert [row["model"] for row in project.results("--sort", "loss")] == ["cubic", "linear"]
    assert (project.path / "models" / "cubic" / "weights.json").exists()


@pytest.mark.parametrize(
    ("commands", "cards"),
    [
        ("requirements = CUDACapability < 7", "1"),
        ('requirements = regexp("A100", TARGET.GPUs_DeviceName)', "3"),
        ("require_gpus = Capability > 8 && DriverVersion >= 12.4", "2"),
        ("gpus_minimum_memory = 20G\ngpus_maximum_capability = 8.0", "3"),
        ("gpus_minimum_capability = 8.5\ngpus_minimum_runtime = 12.1", "2"),
        ("rank = CUDAGlobalMemoryMb\nrequirements = CUDAGlobalMemoryMb < 20000", "1"),
        ("rank = GPUs_Capability\nrequest_gpus = 2", "2,3"),
        ("+GPUMem = 30000", "3"),
    ],
)
def test_a_job_gets_the_card_that_it_describes(project, scene, commands, cards):
    write_gpu_job(project, commands)
    run_job(project)
    assert project.lines("cards") == [cards]


def test_late_macros_see_the_card_that_was_given(project, scene):
    arguments = "arguments = $$(CUDADeviceName) $$([GPUs_GlobalMemoryMb / 1024]) $$(Rack:none)"
    write_gpu_job(project, f"requirements = CUDACapability == 8.0\n{arguments}")
    run_job(project)
    assert project.lines("cards") == ["3 A100 80 none"]


def test_jobs_share_a_card_by_their_gpumem(project):
    scene = Scene(project, [Card("24G")])
    commands = "request_gpus = 1\n+GPUMem = 10000\ngetenv = true"
    write_job(project, "exec gpu_task alloc 9G wait-for all.go", commands, "queue 3")
    assert planned(project)[0]["gpu_memory_mb"] == 10000
    runner = scene.start(file="job.sub")
    assert scene.wait_for_reason("9.8 GiB on a GPU", "runs/job") == {"running": 2, "pending": 1}
    scene.finish(runner)


def test_when_nothing_matches_each_clause_shows_what_it_saw(project):
    Scene(project, CARDS[:1])
    write_gpu_job(
        project,
        "requirements = (CUDAGlobalMemoryMb > 10000) && \\\n (HasWeka) && (CUDACapability > 7)",
    )
    message = run_job(project, expect=2).stderr
    assert "job.sub:3:17: error: CUDAGlobalMemoryMb > 10000: GPU 0 has 8192" in message
    assert "job.sub:4:3: error: HasWeka is not defined here: pass --attr HasWeka=true" in message
    assert "these hold: CUDACapability > 7: GPU 0 has 7.5" in message
    assert not (project.path / "runs").exists()
    run_job(project, "--attr", "HasWeka=true", "--waive", "CUDAGlobalMemoryMb")


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        ("requirements = CUDACapability < 7 && CUDAGlobalMemoryMb > 20000", "GPU 1 has 16384"),
        ("gpus_minimum_capability = 9", "GPU 3 has 8.0, GPUsMinCapability is 9"),
        ("request_gpus = 2\nrequire_gpus = Capability > 8", "2 GPUs, and only 1 here"),
        ("requirements = Capability > 7", "write GPUs_Capability"),
        ('requirements = CUDACapability > "7"', "text compared with a number"),
        ("requirements = CUDACapability < 7\n+GPUMem = 20000", "no card has more than 16 GiB"),
        ("request_disk = 900000T", "TARGET.Disk >= RequestDisk: this machine has"),
        ("request_licences = 2", "pass --attr licences=VALUE"),
    ],
)
def test_other_reasons_why_nothing_matches(project, scene, commands, words):
    write_gpu_job(project, commands)
    assert words in run_job(project, expect=2).stderr


def test_devices_narrows_what_is_matched(project, scene):
    write_gpu_job(project, "requirements = CUDACapability >= 8")
    assert "GPU 1 has 6.0" in run_job(project, "--devices", "0,1", expect=2).stderr
    run_job(project, "--devices", "0,3")
    assert project.lines("cards") == ["3"]


def test_the_config_and_attr_describe_the_machine(project):
    write_job(
        project,
        "true",
        'requirements = HasWeka && UidDomain == "cs.example.org" && OpSys == "LINUX"',
    )
    configure(project, "attributes: {HasWeka: true, UidDomain: elsewhere}")
    assert 'this machine has "elsewhere"' in run_job(project, expect=2).stderr
    run_job(project, "--attr", "UidDomain=cs.example.org")
