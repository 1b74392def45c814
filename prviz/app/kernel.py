"""A viewer's kernel: IPython's, without the parts that only someone who types code needs."""

import sys

if __name__ == "__main__":
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # saves 25 MB; ipykernel does without
    from ipykernel.kernelapp import launch_new_instance

    launch_new_instance([*sys.argv[1:], "--HistoryManager.enabled=False"])
