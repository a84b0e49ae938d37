"""The client when GitHub or the network misbehaves. The job never fails, and keeps its graph."""

import contextlib
import socket
import threading
import time

import pytest
from action.rig.github import NOT_FOUND, SERVER_ERROR, TOKEN, GitHub, Reply
from action.rig.job import Job
from action.rig.markdown import Page
from action.rig.profiles import folded
from action.rig.tls import make_certificate

pytestmark = pytest.mark.slow


def comment(runner):
    use = runner.comment(input=folded(), compare=False)
    assert use.outputs["url"] and use.summary
    return use


def late(request):
    time.sleep(1.5)


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("requests", "fault"),
    [
        ("GET .*comments", SERVER_ERROR),
        ("GET .*comments", Reply(200, b"[", {"Content-Length": 2, "Connection": "close"})),
        ("GET .*comments", late),
        ("POST", Reply(502, b"<html>Bad gateway</html>")),
        ("POST", Reply(201)),
    ],
)
def test_a_passing_fault_goes_unnoticed(job, github, requests, fault):
    github.inject(requests, fault, times=1)
    assert not comment(job()).warnings
    assert list(Page(github.comment).rows) == ["test"]


def test_a_comment_that_was_created_despite_an_error_is_not_created_twice(job, github):
    def create_and_fail(request):
        github.add_comment(7, request.body["body"], github.login)
        return SERVER_ERROR

    github.inject("POST", create_and_fail, times=1)
    assert not comment(job()).warnings
    assert len(github.comments) == len(github.requested("POST")) == 1


def test_a_comment_that_is_deleted_under_us_is_made_again(job, github):
    comment(job())
    github.inject("PATCH", lambda request: github.comments.clear(), times=1)
    assert not comment(job(attempt=2)).warnings and github.comment


@pytest.mark.statistical
@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize("header", ["retry-after", "x-ratelimit-reset"])
def test_a_rate_limit_is_waited_out(job, github, status, header):
    times = []

    def limit(request):
        times.append(time.time())
        headers = {"Retry-After": 1}
        if header != "retry-after":
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(times[0]) + 2}
        return Reply(status, {"message": "Slow down"}, headers) if len(times) == 1 else None

    github.inject("POST", limit)
    assert not comment(job()).warnings and github.comment
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("fault", "cause", "tries"),
    [
        (SERVER_ERROR, "500", 4),
        (NOT_FOUND, "pull-requests: write", 1),
        (Reply(410, {"message": "Gone\n::error::x"}), "410", 1),
        (Reply(200), "not JSON", 1),
        (Reply(200, {}), "not a list", 1),
        (Reply(429, {}, {"Retry-After": 3600}), "too long to wait", 1),
    ],
)
def test_a_lasting_fault_is_one_warning_after_bounded_tries(job, github, fault, cause, tries):
    github.inject("comments", fault)
    use = comment(job())
    (warning,) = use.warnings
    assert cause in warning and len(github.requests) == tries and "\n::error" not in use.log


def test_the_token_does_not_follow_a_link_out_of_the_api(job, github):
    link = f'<http://localhost:{github.port}/elsewhere>; rel="next"'
    github.inject("comments", Reply(200, [], {"Link": link}))
    assert "outside GITHUB_API_URL" in comment(job()).warnings[0]


def test_the_certificate_is_checked_and_a_proxy_is_used(openapi, action, commit, tmp_path):
    certificate, context = make_certificate(tmp_path)
    github = GitHub(openapi, tls=context)
    github.open_pull(7, head=commit, base="b" * 40)
    (warning,) = comment(Job(github, action, commit)).warnings
    assert "SSL_CERT_FILE" in warning and not github.requests

    tunnels = []
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        threading.Thread(target=tunnel, args=(proxy, github.port, tunnels), daemon=True).start()
        variables = {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.getsockname()[1]}"}
        variables["SSL_CERT_FILE"] = str(certificate)
        assert not comment(Job(github, action, commit, attempt=2, environment=variables)).warnings
    github.close()
    assert github.comment and not github.faults
    assert tunnels[0].startswith(f"CONNECT 127.0.0.1:{github.port} ") and TOKEN not in tunnels[0]


def tunnel(proxy, port, requests):
    """Serves one CONNECT, always to the mock."""

    def copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    with proxy.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as server:
        requests.append(client.recv(65536).decode())
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        threading.Thread(target=copy, args=(server, client), daemon=True).start()
        copy(client, server)
