"""Four learners at a time, in a process of their own. Each request prints its start, end and status."""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

CLIENTS = 4
MOST_REQUESTS, MOST_SECONDS = 20_000, 1800  # of each client
THINKING = 0.1  # seconds, on average


def post(port, fields):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(
            "POST", "/", urlencode(fields), {"Content-Type": "application/x-www-form-urlencoded"}
        )
        return connection.getresponse().status
    except (OSError, HTTPException):
        return 0
    finally:
        connection.close()


def client(seed, port, users, courses, questions, stop):
    chance, deadline = random.Random(seed), time.monotonic() + MOST_SECONDS
    for _request in range(MOST_REQUESTS):
        if Path(stop).exists() or time.monotonic() > deadline:
            return
        choices = {"user_id": users, "course": courses, "question": questions}
        started = time.time()
        status = post(port, {name: chance.choice(values) for name, values in choices.items()})
        sys.stdout.write(f"{started} {time.time()} {status}\n")
        sys.stdout.flush()
        time.sleep(chance.uniform(0, 2 * THINKING))


if __name__ == "__main__":
    plan = json.loads(Path(sys.argv[1]).read_text())
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda seed: client(seed, **plan), range(CLIENTS)))
