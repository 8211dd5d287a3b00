"""How long the page's server takes to answer a step, beside a request that computes nothing.

python -m benchmarks.page
"""

import json
import subprocess
import sys
import time
from http.client import HTTPConnection
from statistics import median
from urllib.parse import urlsplit

from mentalize.studies.food_trucks import trials


def main() -> None:
    command = [sys.executable, "-m", "mentalize", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection(urlsplit(server.stdout.readline().split()[1]).netloc)

            def milliseconds(path: str, content: object = None) -> float:
                start = time.perf_counter()
                connection.request(
                    "POST" if content else "GET", path, content and json.dumps(content)
                )
                response = connection.getresponse()
                assert response.read() and response.status == 200
                return 1000 * (time.perf_counter() - start)

            idle = median(milliseconds("/app.css") for _ in range(20))
            print(f"baseline, a stylesheet: {idle:.1f} ms")
            for models in (["btom"], ["btom", "truebel"], ["preset"]):
                times = []
                for trial in trials()[5:7]:
                    whole = trial.scenario.content() | {"finished": False}
                    for n in range(1, len(whole["path"]) + 1):
                        scenario = whole | {"path": whole["path"][:n]}
                        times.append(
                            milliseconds("/infer", {"scenario": scenario, "models": models})
                        )
                print(
                    f"{' and '.join(models)}: of {len(times)} steps, the median takes "
                    f"{median(times):.0f} ms and the worst {max(times):.0f} ms"
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
