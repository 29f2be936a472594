"""What the tests of the campaigns in examples/ share."""

import shutil

from harness import REPOSITORY

# Stands in for max_per_gpu/one_step.py. It takes a gigabyte for the model, and a megabyte for each
# pixel of an image's side.
TRAINER = """
    import os, sys
    pixels, batch = int(sys.argv[2]), int(sys.argv[4])
    os.execvp("gpu_task", ["gpu_task", "alloc", f"{1024 + pixels * batch}M"])
"""


def copy_examples(project):
    ignored = shutil.ignore_patterns("runs", "__pycache__")
    shutil.copytree(REPOSITORY / "examples", project.path, dirs_exist_ok=True, ignore=ignored)
