"""A process for the fault tests: `python callers.py JOB`, where JOB is JSON.

It says "ready", waits for a line, makes its calls on many threads, and prints each one's outcome.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from fetchway import Gateway

job = json.loads(sys.argv[1])
with Gateway(**job["settings"]) as web, ThreadPoolExecutor(job["threads"]) as threads:
    print("ready", flush=True)
    sys.stdin.readline()
    results = threads.map(getattr(web, job["method"]), job["inputs"])
    print(json.dumps(["ok" if result.ok else result.code for result in results]))
