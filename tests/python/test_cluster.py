"""`--ray`, on a real Ray cluster of a head without CPUs and two nodes that cannot see the checkouts."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from ray_cluster import Node, can_hide_folders, loopback_environment

from kiln.cluster.parts import LARGEST, divide

KILN = os.environ["KILN_TEST_COMMAND"]
KERNEL = 'extern "C" __global__ void k(int* x) { *x = VALUE; }\n'


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.checkouts = folder / "checkouts"
        self.checkouts.mkdir()
        self.is_blind = can_hide_folders()
        self.head = Node(folder / "h")
        self.nodes = []

    def add_node(self):
        folder = self.folder / f"n{len(self.nodes)}"
        folder.mkdir()
        (folder / "toolkit").symlink_to(os.environ["KILN_CUDA_HOME"])
        self.nodes.append(Node(folder, address=self.head.address, cpus=1,
                               environment={"KILN_CUDA_HOME": str(folder / "toolkit")},
                               hidden=self.checkouts if self.is_blind else None))


@pytest.fixture(scope="module")
def cluster():
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.add_node()
            cluster.add_node()
            assert all(node.id for node in cluster.nodes)
            yield cluster
        finally:
            for node in [*cluster.nodes, cluster.head]:
                node.kill()


@pytest.fixture(autouse=True)
def client_environment(monkeypatch):
    for name, value in {**loopback_environment(), "KILN_PYTHON": sys.executable}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def checkout(cluster, monkeypatch):
    folder = Path(tempfile.mkdtemp(dir=cluster.checkouts))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def blind(cluster):
    if not cluster.is_blind:
        pytest.skip("the nodes cannot be given files of their own here")


def write(files, top=Path()):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def manifest(count, file="k.cu", more=""):
    values = list(range(count))
    return f'version = 1\n[[source]]\nfile = "{file}"\narch = "sm_90"\ndefines = [{{ N = {values} }}]\n{more}'


def run(*arguments, status=0, **environment):
    """The command's JSON, with what it said on stderr."""
    done = subprocess.run([KILN, *map(str, arguments), "--json"], env={**os.environ, **environment},
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return {**json.loads(done.stdout), "stderr": done.stderr}


def on_nodes(report):
    return sum(node["compiled"] for node in report["cluster"]["nodes"])


def compiles_here():
    work = run("cache", "stats")["work"]
    return sum(work[kind] for kind in ("nvrtc_plain", "nvrtc_pch", "nvcc_plain", "nvcc_paused", "links", "errors"))


def assert_is_as_if_compiled_here(tmp_path, *arguments):
    run("compile", *arguments, "-o", tmp_path / "cached", KILN_CACHE_ONLY="1")
    run("compile", *arguments, "-o", tmp_path / "fresh", KILN_CACHE_DIR=str(tmp_path / "store"))
    assert (tmp_path / "cached").read_bytes() == (tmp_path / "fresh").read_bytes()


def has_nvcc():
    return bool(run("doctor")["toolkit"]["nvcc"])


def cpu_seconds_on(node, program):
    """For each live process of that name."""
    seconds = {}
    for process in node.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == program and process.status() != psutil.STATUS_ZOMBIE:
                seconds[process] = process.cpu_times().user
    return seconds


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@pytest.mark.parametrize("groups, cpus", [([512], 16), ([1], 16), ([2], 16), ([3], 2), ([1] * 5000, 64), ([100_000], 3),
                                          ([7, 1, 300, 2, 2, 90], 5)])
def test_parts_cover_every_request_once_and_keep_every_cpu_busy(groups, cpus):
    parts = divide(groups, cpus)
    assert [i for part in parts for i in part] == list(range(sum(groups)))
    assert all(0 < len(part) <= LARGEST for part in parts)
    assert len(parts) >= min(cpus, sum(groups))


def test_a_small_group_stays_in_one_part():
    assert all(part.start % 5 == 0 for part in divide([5] * 100, 4))


def test_a_bundle_from_blind_nodes_is_what_this_machine_would_make(cluster, checkout, tmp_path):
    write({
        "src/k.cu": '#include "beside.h"\n#include "../up.h"\n#include <first.h>\n#include <linked/../far.h>\n'
                    '#include "once.h"\n#include "soft.h"\n#include "hard.h"\n#include "copy.h"\n#include <cassert>\n'
                    '#if __has_include("missing.h") || !__has_include(<present.h>)\n#error\n#endif\n'
                    "template <class T> __global__ void fill(T* x) { *x = SUM + N + __COUNTER__; check(*x); }\n",
        "src/beside.h": "#define SUM (UP + FIRST + SECOND + FAR)\n",
        "up.h": "#define UP 1\n",
        "a/first.h": "#define FIRST 10\n#include_next <first.h>\n",
        "b/first.h": "#define SECOND 100\n#include <cassert>\n__device__ void check(int x) { assert(x); }\n",
        "b/present.h": "",
        "elsewhere/deep/unused.h": "",
        "elsewhere/far.h": "#define FAR 1000\n",
        "src/once.h": "#pragma once\nstatic_assert(__COUNTER__ >= 0);\n",
        "src/copy.h": "#pragma once\nstatic_assert(__COUNTER__ >= 0);\n",
        "all.toml": manifest(3, "src/k.cu", 'include = ["a", "b"]\nnames = ["fill<int>", "fill<float>"]\n'),
    })
    Path("a/linked").symlink_to(checkout / "elsewhere/deep")
    Path("src/soft.h").symlink_to("once.h")
    os.link("src/once.h", "src/hard.h")
    targets = ["--arch", "sm_80", "--arch", "sm_90"]

    report = run("cache", "export", tmp_path / "app.kiln", "all.toml", *targets, "--ray", cluster.head.address)
    assert (report["entries"], on_nodes(report), compiles_here()) == (12, 12, 0)
    assert "kiln: 12/12" in report["stderr"]
    assert_is_as_if_compiled_here(tmp_path, "src/k.cu", "-Ia", "-Ib", "-DN=2", "--name", "fill<int>", "--arch", "sm_80")

    other = tmp_path / "other"
    subprocess.run(["cp", "-a", checkout, other], check=True)
    deployed = {"KILN_CACHE_DIR": str(tmp_path / "empty"), "KILN_CACHE_LAYERS": str(tmp_path / "app.kiln"),
                "KILN_CACHE_ONLY": "1"}
    assert run("prewarm", other / "all.toml", *targets, **deployed)["cached"] == 12
    write({"src/missing.h": ""}, other)
    assert run("prewarm", other / "all.toml", *targets, status=1, **deployed)["failed"] == 12


def test_paths_in_the_key_recordings_links_and_host_code_compile_on_the_nodes(cluster, checkout, tmp_path):
    write({
        "k.cu": f'#include "{checkout}/absolute.h"\n#include "beside.h"\n' + KERNEL,
        "absolute.h": "#define VALUE (f() + FORCED)\n",
        "beside.h": "__device__ inline int f() { return clock(); }\n",
        "forced/forced.h": "#define FORCED 5\n",
        "caller.cu": '#include "beside.h"\n__device__ int g();\n__global__ void k(int* x) { *x = f() + g(); }\n',
        "lib/callee.cu": '#include "two.h"\n__device__ int g() { return TWO; }\n',
        "lib/two.h": "#define TWO 2\n",
        "host.cu": "#include <system.h>\n" + KERNEL + "void launch() { k<<<1, 1>>>(nullptr); }\n",
        "system/system.h": "#define VALUE 3\n",
    })
    requests = [["compile", "k.cu", "--line-info", "--flag", "--pre-include=forced/forced.h"]]
    if has_nvcc():
        requests.append(["compile", "host.cu", "--flag", "-isystem=system"])
    requests.append(["link", "caller.cu", "lib/callee.cu"])
    elsewhere = {"KILN_RECORD": "run.rec", "KILN_CACHE_DIR": str(tmp_path / "store")}
    for request in requests:
        run(*request, "--arch", "sm_90", "-o", f"{request[1]}.fresh", **elsewhere)

    report = run("prewarm", "run.rec", "--ray", cluster.head.address)
    assert (on_nodes(report), compiles_here()) == (len(requests), 0)
    for request in requests:
        run(*request, "--arch", "sm_90", "-o", "cached", KILN_CACHE_ONLY="1")
        assert Path("cached").read_bytes() == Path(f"{request[1]}.fresh").read_bytes()


def test_a_programs_own_calls_to_nvrtc_compile_on_the_nodes(cluster, checkout, tmp_path):
    source = f"#include <value.h>\n{KERNEL}".encode()
    write({"inc/value.h": "#define VALUE 4\n", "program.py": f"""if True:
        from ctypes import CDLL, byref, c_char_p, c_void_p
        nvrtc, program = CDLL({run("doctor")["toolkit"]["nvrtc"]!r}), c_void_p()
        nvrtc.nvrtcCreateProgram(byref(program), {source!r}, b"k.cu", 0, None, None)
        assert nvrtc.nvrtcCompileProgram(program, 2, (c_char_p * 2)(b"-arch=sm_90", b"-Iinc")) == 0
        """})
    program = [KILN, "run", "--", sys.executable, "program.py"]
    alone = {**os.environ, "KILN_SERVICE": "off"}
    subprocess.run(program, env={**alone, "KILN_RECORD": "run.rec", "KILN_CACHE_DIR": str(tmp_path)}, check=True)
    assert on_nodes(run("prewarm", "run.rec", "--ray", cluster.head.address)) == 1
    subprocess.run(program, env=alone, check=True)
    assert (run("cache", "stats")["hits"]["disk"], compiles_here()) == (1, 0)


def test_headers_that_no_scan_finds_follow_and_outrank_a_nodes_own(cluster, checkout, blind, tmp_path):
    write({
        "k.cu": "#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(N)\n" + KERNEL,
        "b/0.h": "#define VALUE 10\n",
        "b/1.h": "#define VALUE 11\n",
        "b/2.h": '#include "inner.h"\n',
        "b/inner.h": f'#define WHERE "{checkout}/system/twelve.h"\n#include WHERE\n',
        "system/twelve.h": "#define VALUE 12\n",
        "all.toml": manifest(3, more='include = ["a", "b"]\nbackend = "nvrtc"\n'),
    })
    Path("a").mkdir()
    for node in cluster.nodes:
        write(dict.fromkeys(["a/0.h", "b/1.h", "system/twelve.h"], "#define VALUE -1\n"), node.own_view / checkout.name)

    report = run("prewarm", "all.toml", "--ray", cluster.head.address)
    assert (on_nodes(report), compiles_here()) == (3, 0)
    for n in range(3):
        assert_is_as_if_compiled_here(tmp_path, "k.cu", "-Ia", "-Ib", f"-DN={n}", "--arch", "sm_90")


def test_failures_are_listed_as_they_are_without_a_cluster(cluster, checkout, tmp_path):
    write({"k.cu": '#include <check.h>\n' + KERNEL, "inc/check.h": "#define VALUE N\nstatic_assert(N != 1);\n",
           "all.toml": manifest(3, more='include = ["inc"]\n')})
    report = run("prewarm", "all.toml", "absent.cu", "--ray", cluster.head.address, status=1)
    assert (report["compiled"], report["failed"], compiles_here()) == (2, 2, 0)
    here = run("prewarm", "all.toml", "absent.cu", status=1)
    assert report["failures"] == here["failures"]
    assert report["failures"][1]["diagnostics"][0]["file"] == str(checkout / "inc/check.h")


def test_results_reach_the_remote_and_its_password_reaches_no_log(cluster, checkout, tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("there is no redis-server")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    password = "swordfish-" + checkout.name
    write({"k.cu": "#define VALUE N\n" + KERNEL, "all.toml": manifest(4)})
    with subprocess.Popen(["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--requirepass",
                           password], stdout=subprocess.PIPE, cwd=tmp_path) as server:
        try:
            assert any(b"Ready to accept" in line for line in server.stdout)
            remote = {"KILN_REMOTE": f"redis://:{password}@127.0.0.1:{port}", "KILN_REMOTE_TIMEOUT": "60"}
            report = run("prewarm", "all.toml", "--ray", cluster.head.address, KILN_LOG="debug", **remote)
            assert (on_nodes(report), report["problem"]) == (4, "")
            again = run("prewarm", "all.toml", KILN_CACHE_DIR=str(tmp_path / "empty"), KILN_CACHE_ONLY="1", **remote)
            assert again["cached"] == 4
        finally:
            server.kill()
    logs = [path.read_bytes() for path in cluster.head.folder.glob("session_2*/logs/**/*") if path.is_file()]
    assert logs and not any(password.encode() in log for log in [*logs, json.dumps(report).encode()])


def test_a_node_with_another_toolkit_is_refused_by_name(cluster, checkout, tmp_path):
    # The same NVRTC without its headers is the one other toolkit that every machine can make.
    nvrtc = Path(run("doctor")["toolkit"]["nvrtc"])
    (tmp_path / "lib").mkdir()
    for library in nvrtc.parent.glob("libnvrtc*.so*"):
        shutil.copy(library, tmp_path / "lib", follow_symlinks=False)

    def point(node, toolkit):
        (node.folder / "toolkit").unlink()
        (node.folder / "toolkit").symlink_to(toolkit)

    write({"k.cu": "#define VALUE N\n" + KERNEL, "all.toml": manifest(8)})
    good, odd = cluster.nodes
    try:
        point(odd, tmp_path)
        report = run("prewarm", "all.toml", "--ray", cluster.head.address)
        [refused] = report["cluster"]["refused"]
        assert odd.id[:8] in refused["node"] and socket.gethostname() in refused["node"]
        assert f"node {refused['node']} is refused: it has another toolkit: {tmp_path}/lib/" in report["stderr"]
        [used] = report["cluster"]["nodes"]
        assert good.id[:8] in used["node"] and used["compiled"] == 8

        point(good, tmp_path)
        error = run("prewarm", "all.toml", "--arch", "sm_80", "--ray", cluster.head.address, status=1)["error"]
        assert "every node" in error and good.id[:8] in error and odd.id[:8] in error
    finally:
        for node in cluster.nodes:
            point(node, os.environ["KILN_CUDA_HOME"])


def test_a_timeout_on_a_node_is_tried_again_here(cluster, checkout):
    write({"k.cu": "#define VALUE 77\n" + KERNEL})
    report = run("prewarm", "k.cu", "--arch", "sm_90", "--timeout", "0.001", "--ray", cluster.head.address, status=1)
    [returned] = report["cluster"]["returned"]
    assert "it failed there" in returned["reason"] and returned["reason"] in report["stderr"]
    assert "left a request to this machine: it failed there" in report["stderr"]
    assert run("cache", "stats")["work"]["timeouts"] == 1


# Its macros expand to 2 to the power of DEPTH terms, so that it takes as long as a test needs.
def slow_kernel(depth):
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(depth))
    return f"#define M0\n{doubling}M{depth}\n#define VALUE N\n{KERNEL}"


def test_ctrl_c_stops_the_compilers_on_the_nodes(cluster, checkout):
    write({"k.cu": slow_kernel(40), "all.toml": manifest(8)})
    before = {node: cpu_seconds_on(node, "kiln-worker") for node in cluster.nodes}

    def busy_on(node):
        return [one for one, now in cpu_seconds_on(node, "kiln-worker").items() if now > before[node].get(one, 0) + 0.3]

    with subprocess.Popen([KILN, "cache", "export", "app.kiln", "all.toml", "--ray", cluster.head.address],
                          stderr=subprocess.PIPE, start_new_session=True) as command:
        try:
            wait_until(lambda: all(map(busy_on, cluster.nodes)))
            os.killpg(command.pid, signal.SIGINT)
            assert command.communicate(timeout=60) == (None, b"")
        finally:
            command.kill()
    assert command.returncode == -signal.SIGINT
    wait_until(lambda: not any(busy_on(node) or cpu_seconds_on(node, "kiln") for node in cluster.nodes))
    assert sorted(os.listdir()) == ["all.toml", "k.cu"]


# The last that uses the cluster, since it leaves only one node.
def test_the_bundle_is_whole_although_a_node_is_killed_midway(cluster, checkout, tmp_path):
    write({"k.cu": '#include "slow.h"\n', "slow.h": slow_kernel(15), "all.toml": manifest(24)})
    victim = cluster.nodes[1]
    with subprocess.Popen([KILN, "cache", "export", "app.kiln", "all.toml", "--ray", cluster.head.address, "--json"],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        try:
            assert command.stderr.readline().startswith(b"kiln: ")  # The first results are in.
            wait_until(lambda: cpu_seconds_on(victim, "kiln"))
            victim.kill()
            output, errors = command.communicate(timeout=300)
        finally:
            command.kill()
    assert command.returncode == 0, errors
    report = json.loads(output)
    assert (report["entries"], on_nodes(report), compiles_here()) == (24, 24, 0)
    assert run("cache", "verify", "app.kiln")["ok"]
    assert run("prewarm", "all.toml", KILN_CACHE_DIR=str(tmp_path / "empty"), KILN_CACHE_LAYERS="app.kiln",
               KILN_CACHE_ONLY="1")["cached"] == 24


@pytest.fixture
def one_request(tmp_path):
    write({"k.cu": "#define VALUE 1\n" + KERNEL}, tmp_path)
    return ["prewarm", tmp_path / "k.cu", "--arch", "sm_90"]


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_without_ray_the_message_names_the_extra(one_request, closed_port, tmp_path):
    bare = tmp_path / "python"
    bare.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    bare.chmod(0o755)
    for python, words in [(bare, "needs Ray"), (tmp_path / "absent", "KILN_PYTHON")]:
        error = run(*one_request, "--ray", closed_port, status=1, KILN_PYTHON=str(python))["error"]
        assert "kiln-cuda[ray]" in error and words in error


def test_a_wrong_address_is_refused_at_once_and_not_quoted(one_request, closed_port):
    assert f"no Ray cluster answers at {closed_port}" in run(*one_request, "--ray", closed_port, status=1)["error"]
    report = run(*one_request, "--ray", f"ray://me:swordfish@{closed_port}", status=1)
    assert "HOST:PORT" in report["error"] and "swordfish" not in json.dumps(report)


def test_the_cluster_is_not_asked_for_what_is_cached_or_may_not_be_compiled(one_request, closed_port):
    assert run(*one_request, "--ray", closed_port, status=1, KILN_CACHE_ONLY="1")["failures"][0]["reasons"]
    run(*one_request)
    assert run(*one_request, "--ray", closed_port)["cached"] == 1


def test_a_part_of_something_else_is_refused():
    done = subprocess.run([KILN, "part", "1", "1"], input=b"no parcel", capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"") and b"cannot compile the parcel" in done.stderr


def test_importing_kiln_imports_neither_this_nor_ray():
    check = "import kiln, sys; assert not {'ray', 'kiln.cluster'} & set(sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", check], check=True)
