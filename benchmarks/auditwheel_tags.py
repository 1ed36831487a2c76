"""Usage: auditwheel_tags.py WHEEL ... Compares the tag that tftool reaches with auditwheel's."""

import json
import re
import subprocess
import sys
import time

from measure import TFTOOL


def output_and_seconds(*command: object) -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return done.stdout, time.perf_counter() - start


def agrees(wheel: str) -> bool:
    ours, our_seconds = output_and_seconds(TFTOOL, "audit", "--format", "json", wheel)
    shown, their_seconds = output_and_seconds(
        sys.executable, "-m", "auditwheel", "show", "--json", wheel
    )
    [message, *_] = (
        r["message"] for r in json.loads(ours)["results"] if r["id"] == "audit.linux-tag"
    )
    our_tag = "".join(re.findall(r"fits (\w+)\.", message))
    their_tag = json.loads(shown or "{}").get("overall_tag")
    mark = "ok  " if our_tag == their_tag else "MISS"
    name = wheel.rpartition("/")[2]
    print(f"{mark} {name}: {our_tag} in {our_seconds:.1f} s, {their_tag} in {their_seconds:.1f} s")
    return our_tag == their_tag


if __name__ == "__main__":
    sys.exit(not all(list(map(agrees, sys.argv[1:]))))
