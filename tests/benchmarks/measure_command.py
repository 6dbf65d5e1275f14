"""Run a command and print its time and peak memory, as JSON.

This is a separate program because a child's peak memory starts from that of its parent.
"""

import json
import resource
import subprocess
import sys
import time


def main(command):
    start_time = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.stdout.readline()
        first_output = time.monotonic() - start_time
        output += process.stdout.read()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    measurement = {
        "status": process.returncode,
        "output": output.decode(errors="replace"),
        "first_output": first_output,
        "elapsed": time.monotonic() - start_time,
        "cpu": usage.ru_utime + usage.ru_stime,
        "bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
    print(json.dumps(measurement))


if __name__ == "__main__":
    main(sys.argv[1:])
