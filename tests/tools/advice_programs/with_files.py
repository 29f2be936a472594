"""Programs that compile, read, write and fetch. The first argument names one."""

import http.server
import mmap
import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

from pace import steps

SOURCE = """#include <map>
#include <regex>
bool f(const std::string& s) { return std::regex_search(s, std::regex("a+")); }
"""


def compile_with(jobs, files):
    for i in range(files):
        Path(f"{i}.cpp").write_text(SOURCE)
    objects = [f"{i}.o" for i in range(files)]
    subprocess.run(["make", f"-j{jobs}", "CXXFLAGS=-O1", *objects], check=True)


def make_j1():
    compile_with(1, 5)


def make_j2():
    compile_with(2, 10)


def make_j10():
    compile_with(10, 10)


def compress():
    Path("numbers").write_text("\n".join(str(random.random()) for _ in range(400_000)))
    for _ in steps(16):
        subprocess.run("xz -T1 -3 < numbers > numbers.xz", shell=True, check=True)


def sort_and_count():
    script = "shuf -r -n 2000000 -i 1-1000000 | sort --parallel=1 -S 64M -T . | uniq -c | tail -1"
    for _ in steps(16):
        subprocess.run(script, shell=True, check=True)


def insert(rows_per_commit):
    db = sqlite3.connect("rows.db")
    db.execute("create table t(key integer primary key, value)")
    for _ in steps():
        rows = ((random.randrange(200_000), random.random()) for _ in range(rows_per_commit))
        db.executemany("replace into t values (?, ?)", rows)
        db.commit()


def bulk_insert():
    insert(200_000)


def commit_each_row():
    insert(1)


def scattered_reads():
    with open("data", "wb") as data:
        data.write(os.urandom(200 << 20))
        os.fsync(data.fileno())
    # Past the page cache, as for a dataset that is larger than the memory.
    file, page = os.open("data", os.O_RDONLY | os.O_DIRECT), mmap.mmap(-1, 128 << 10)
    for _ in steps():
        os.preadv(file, [page], random.randrange(1500) * len(page))


def wait_for_lock_file():
    for _ in steps(18):
        if Path("ready").exists():
            break
        time.sleep(0.5)
    print(sum(i * i for _ in steps(2) for i in range(1000)))


class SlowPage(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.3)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"answer " * 1000)


def ask_slow_server():
    server = http.server.HTTPServer(("127.0.0.1", 0), SlowPage)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in steps():
        print(len(direct.open(f"http://127.0.0.1:{server.server_port}").read().split()), flush=True)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
