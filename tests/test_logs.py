import subprocess
import sys

FORGETS_TWO_TASKS = """
import asyncio
from aiokafka.errors import RequestTimedOutError
from issuetracker.logs import configure_logs

async def fail(error):
    raise error

async def main():
    asyncio.create_task(fail(RequestTimedOutError()))
    asyncio.create_task(fail(KeyError("a bug of ours")))
    await asyncio.sleep(0)

configure_logs("info", "json", [])
asyncio.run(main())
"""


def test_an_abandoned_kafka_request_is_no_error_but_any_other_forgotten_task_is():
    log = subprocess.run([sys.executable, "-c", FORGETS_TWO_TASKS], capture_output=True, text=True).stderr
    [line] = log.splitlines()
    assert "never retrieved" in line and "a bug of ours" in line
