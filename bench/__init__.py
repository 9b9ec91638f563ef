"""Checks against outside tools, and benchmarks. rules.mk runs them, with BUILD and DATA set.

checks/     pass or fail, on real photos: make check-data
timings/    figures of speed and accuracy: make bench
peers/      what cit is measured against
programs/   C programs that reach into the library for the scripts, built as BUILD/bench/NAME
common.py   running cit, timing and verdicts; boxes.py and photos.py hold what else is shared
"""

import os

# Before any peer is imported, which would otherwise report its use and install packages.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", CI="true", NNCF_CI="1", ORT_DISABLE_TELEMETRY="1")
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ.pop("CIT_DB", None)
