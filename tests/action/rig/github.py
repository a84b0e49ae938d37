"""GitHub on loopback: the API of one repository, and the services behind artifacts."""

import base64
import hashlib
import io
import json
import re
import threading
import time
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

REPOSITORY = "octo/widget"
REPOSITORY_ID = 42
SERVER_URL = "https://github.localhost"
TOKEN = "ghs_0nlyForTheM0ck"
BOT = "github-actions[bot]"
REPO = "/repos/{owner}/{repo}"
TWIRP = "/twirp/github.actions.results.api.v1.ArtifactService/"
ROUTES = []
# The GraphQL documents that the mock understands.
HEAD_QUERY = (
    "query($owner: String!, $name: String!, $ref: String!) {"
    " repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) {"
    " target { sha: oid ... on Commit { tree { tree: entries { path: name sha: oid } } } } } } }"
)
COMMIT_MUTATION = (
    "mutation($input: CreateCommitOnBranchInput!) {"
    " createCommitOnBranch(input: $input) { commit { oid } } }"
)


def route(method, template):
    """Serves a path, written as in the API's description."""
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template.replace(REPO, f"/repos/{REPOSITORY}"))
    pattern = pattern.replace("(?P<ref>[^/]+)", "(?P<ref>.+)")

    def register(handler):
        ROUTES.append((method, template, re.compile(pattern), handler))
        return handler

    return register


@dataclass
class Run:
    id: int = 1000
    branch: str = "feature"
    sha: str = "0" * 40
    head_repository_id: int = REPOSITORY_ID


@dataclass
class Artifact:
    id: int
    name: str
    data: bytes
    run: Run
    expired: bool = False
    expires_at: str | None = None

    @property
    def url(self):
        return f"{SERVER_URL}/{REPOSITORY}/actions/runs/{self.run.id}/artifacts/{self.id}"

    @property
    def files(self):
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    data: bytes
    route: str = ""

    @property
    def body(self):
        return json.loads(self.data) if self.data else None

    def __str__(self):
        """The method, the path, and for GraphQL "query" or "mutation"."""
        kind = f" {re.match('[a-z]+', self.body['query'])[0]}" if self.route == "/graphql" else ""
        return f"{self.method} {self.path}{kind}"


@dataclass
class Reply:
    status: int
    body: object = None  # bytes, or a value for JSON
    headers: dict = field(default_factory=dict)


NOT_FOUND = Reply(404, {"message": "Not Found"})
NO_PERMISSION = Reply(403, {"message": "Resource not accessible by integration"})
SERVER_ERROR = Reply(500, {"message": "Server Error"})


def graphql_error(kind, message, headers=None):
    return Reply(200, {"data": None, "errors": [{"type": kind, "message": message}]}, headers or {})


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        url = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, data)
        reply = self.server.github.answer(request)
        body = b"" if reply.body is None else reply.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """A client that hangs up is no fault; GitHub.answer() records the mock's own."""


class GitHub:
    token = TOKEN

    def __init__(self, openapi, tls=None):
        self.make = openapi.make
        self.lock = threading.RLock()
        self.ids = count(5001)
        self.runs = {}
        self.artifacts = []
        self.uploads = {}
        self.comments = {}
        self.pulls = {}
        self.changed_files = []
        self.branches = {}
        self.objects = {}
        self.login = BOT
        self.page_size = 100
        self.interceptors = []
        self.requests = []
        self.exchanges = []
        self.faults = []
        self.servers = []
        server = self.listen(tls=tls)
        self.port = server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.graphql_url = f"{self.url}/graphql"

    def listen(self, listener=None, tls=None):
        server = Server(("127.0.0.1", 0), Handler, bind_and_activate=listener is None)
        if listener:
            server.socket.close()
            server.socket = listener
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.github = self
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.servers.append(server)
        return server

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def inject(self, pattern, reply, times=None):
        """Answers requests that match as text with `reply`. A function gets the request
        instead, and may return None to let it through."""
        self.interceptors.append([re.compile(pattern), reply, times])

    def intercept(self, request):
        for interceptor in self.interceptors:
            pattern, reply, times = interceptor
            if times != 0 and pattern.search(str(request)):
                interceptor[2] = times and times - 1
                return reply(request) if callable(reply) else reply
        return None

    def answer(self, request):
        for method, template, pattern, handler in ROUTES:
            if method == request.method and (match := pattern.fullmatch(unquote(request.path))):
                request.route = template
                try:
                    return self.dispatch(request, handler, match.groupdict())
                except Exception as error:
                    self.faults.append(f"{method} {request.path}: {error!r}")
                    return SERVER_ERROR
        self.faults.append(f"unexpected request {request.method} {request.path}")
        return NOT_FOUND

    def dispatch(self, request, handler, parameters):
        is_rest = request.route.startswith((REPO, "/user"))
        if is_rest or request.route == "/graphql":
            assert request.headers["authorization"] == f"Bearer {TOKEN}"
            assert request.headers["x-github-api-version"] in ("2022-11-28", "2026-03-10")
            assert request.headers["user-agent"]
            self.requests.append(request)
        else:
            assert TOKEN not in str(request.headers), "the token left the API"
        injected = self.intercept(request)
        with self.lock:
            reply = injected or handler(self, request, **parameters)
        if is_rest:
            self.exchanges.append(
                {key: getattr(request, key) for key in ("method", "route", "query", "body")}
                | {"status": reply.status, "reply": None if injected else reply.body}
                | {"injected": bool(injected)}
            )
        return reply

    def requested(self, pattern):
        return [each for each in self.requests if re.search(pattern, str(each))]

    def paged(self, request, items, key=None):
        size = min(int(request.query.get("per_page", 30)), self.page_size)
        page = int(request.query.get("page", 1))
        shown = items[(page - 1) * size : page * size]
        headers = {}
        if page * size < len(items):
            query = urlencode(request.query | {"page": page + 1})
            headers["Link"] = f'<{self.url}{request.path}?{query}>; rel="next"'
        return Reply(200, {"total_count": len(items), key: shown} if key else shown, headers)

    # Artifacts

    def add_artifact(self, name, data, run, **fields):
        with self.lock:
            self.artifacts.append(Artifact(next(self.ids), name, data, run, **fields))
            return self.artifacts[-1]

    def named(self, pattern, run_id=None):
        """The artifacts whose whole name matches."""
        found = [each for each in self.artifacts if re.fullmatch(pattern, each.name)]
        return [each for each in found if run_id in (None, each.run.id)]

    def list_artifacts(self, request, artifacts):
        described = [
            self.make("artifact", id=each.id, name=each.name, expired=each.expired)
            | {"size_in_bytes": len(each.data)}
            | {
                "workflow_run": {
                    "id": each.run.id,
                    "repository_id": REPOSITORY_ID,
                    "head_repository_id": each.run.head_repository_id,
                    "head_branch": each.run.branch,
                    "head_sha": each.run.sha,
                }
            }
            for each in artifacts
            if request.query.get("name", each.name) == each.name
        ]
        return self.paged(request, described, "artifacts")

    @route("GET", REPO + "/actions/artifacts")
    def all_artifacts(self, request):
        return self.list_artifacts(request, self.artifacts)

    @route("GET", REPO + "/actions/runs/{run_id}/artifacts")
    def run_artifacts(self, request, run_id):
        return self.list_artifacts(request, self.named(".*", int(run_id)))

    @route("GET", REPO + "/actions/artifacts/{artifact_id}/{archive_format}")
    def download(self, request, artifact_id, archive_format):
        if not any(each.id == int(artifact_id) and not each.expired for each in self.artifacts):
            return Reply(410, {"message": "Artifact has expired"})
        return Reply(302, headers={"Location": f"{self.url}/storage/{artifact_id}?sig=secret"})

    @route("GET", "/storage/{artifact_id}")
    def stored(self, request, artifact_id):
        return Reply(200, next(each.data for each in self.artifacts if each.id == int(artifact_id)))

    @route("PUT", "/storage/account/uploads/{upload}")
    def store(self, request, upload):
        upload = self.uploads[upload]
        if request.query.get("comp") == "block":
            upload["blocks"][request.query["blockid"]] = request.data
        else:
            order = re.findall(r"<Latest>(.*?)</Latest>", request.data.decode())
            upload["data"] = b"".join(upload["blocks"][block] for block in order)
        return Reply(201)

    @route("POST", TWIRP + "{call}")
    def artifact_service(self, request, call):
        run = self.runs[int(request.body["workflow_run_backend_id"])]
        name = request.body.get("name") or request.body["name_filter"]
        existing = self.named(re.escape(name), run.id)
        key = hashlib.sha1(f"{run.id}/{name}".encode()).hexdigest()
        if call == "CreateArtifact":
            if existing:
                return Reply(409, {"code": "already_exists", "msg": "this name exists in the run"})
            self.uploads[key] = {"blocks": {}, "expires_at": request.body.get("expires_at")}
            url = f"{self.url}/storage/account/uploads/{key}?sig=secret"
            return Reply(200, {"ok": True, "signed_upload_url": url})
        if call == "FinalizeArtifact":
            upload = self.uploads.pop(key)
            added = self.add_artifact(name, upload["data"], run, expires_at=upload["expires_at"])
            return Reply(200, {"ok": True, "artifact_id": str(added.id)})
        if call == "ListArtifacts":
            listed = [request.body | {"name": name, "database_id": str(a.id)} for a in existing]
            return Reply(200, {"artifacts": listed})
        assert call == "DeleteArtifact"
        self.artifacts.remove(existing[0])
        return Reply(200, {"ok": True, "artifact_id": str(existing[0].id)})

    # Pull requests and their comments

    def user(self, login, schema="simple-user"):
        return self.make(schema, login=login, type="Bot" if login.endswith("[bot]") else "User")

    @route("GET", "/user")
    def current_user(self, request):
        if self.login.endswith("[bot]"):
            return NO_PERMISSION
        return Reply(200, self.user(self.login, "private-user"))

    def open_pull(self, number, head, base, branch="feature", repository=REPOSITORY, state="open"):
        repository_id = REPOSITORY_ID if repository == REPOSITORY else REPOSITORY_ID + 1
        self.pulls[number] = {"number": number, "state": state} | {
            side: {"sha": sha, "ref": ref, "label": f"{name.split('/')[0]}:{ref}"}
            | {"repo": self.make("repository", id=identity, full_name=name)}
            for side, sha, ref, name, identity in (
                ("head", head, branch, repository, repository_id),
                ("base", base, "main", REPOSITORY, REPOSITORY_ID),
            )
        }

    def label(self, name):
        return self.make("label", name=name, description="")

    def describe_pull(self, pull, schema):
        blank = self.make(schema)
        sides = {side: blank[side] | pull[side] for side in ("head", "base")}
        # The current version of the API no longer tells the merge commit.
        return blank | {"merged_at": None} | pull | sides | {"merge_commit_sha": None}

    def list_pulls(self, request, wanted):
        pulls = filter(wanted, self.pulls.values())
        return self.paged(request, [self.describe_pull(p, "pull-request-simple") for p in pulls])

    @route("GET", REPO + "/pulls")
    def pulls_of_branch(self, request):
        query = (request.query["head"], request.query["state"])
        return self.list_pulls(
            request, lambda pull: (pull["head"]["label"], pull["state"]) == query
        )

    @route("GET", REPO + "/commits/{commit_sha}/pulls")
    def pulls_of_commit(self, request, commit_sha):
        return self.list_pulls(request, lambda pull: pull["head"]["sha"] == commit_sha)

    @route("GET", REPO + "/pulls/{pull_number}")
    def pull(self, request, pull_number):
        pull = self.pulls.get(int(pull_number))
        return Reply(200, self.describe_pull(pull, "pull-request")) if pull else NOT_FOUND

    @route("GET", REPO + "/pulls/{pull_number}/files")
    def pull_files(self, request, pull_number):
        return self.paged(request, [self.make("diff-entry", **each) for each in self.changed_files])

    def add_comment(self, number, body, login):
        identity = next(self.ids)
        self.comments[identity] = {"id": identity, "pull": number, "body": body, "login": login}
        return self.comments[identity]

    def describe_comment(self, comment):
        user = self.user(comment["login"])
        return self.make("issue-comment", id=comment["id"], body=comment["body"], user=user)

    @property
    def comment(self):
        """The text of the only comment."""
        (comment,) = self.comments.values()
        return comment["body"]

    @route("GET", REPO + "/issues/{issue_number}/comments")
    def list_comments(self, request, issue_number):
        comments = [each for each in self.comments.values() if each["pull"] == int(issue_number)]
        return self.paged(request, [self.describe_comment(each) for each in comments])

    @route("POST", REPO + "/issues/{issue_number}/comments")
    def create_comment(self, request, issue_number):
        assert len(request.body["body"]) <= 65536
        comment = self.add_comment(int(issue_number), request.body["body"], self.login)
        return Reply(201, self.describe_comment(comment))

    @route("PATCH", REPO + "/issues/comments/{comment_id}")
    def edit_comment(self, request, comment_id):
        assert len(request.body["body"]) <= 65536
        if not (comment := self.comments.get(int(comment_id))):
            return NOT_FOUND
        assert comment["login"] == self.login
        comment["body"] = request.body["body"]
        return Reply(200, self.describe_comment(comment))

    @route("DELETE", REPO + "/issues/comments/{comment_id}")
    def delete_comment(self, request, comment_id):
        if not (comment := self.comments.pop(int(comment_id), None)):
            return NOT_FOUND
        assert comment["login"] == self.login
        return Reply(204)

    # Git: a tree is {path: bytes}, and a commit {"tree": sha, "parents": [sha]}.

    def add_object(self, value):
        sha = hashlib.sha1(f"{value}{time.monotonic()}".encode()).hexdigest()
        self.objects[sha] = value
        return sha

    def files_of(self, branch):
        return self.objects[self.objects[self.branches[branch]]["tree"]]

    def describe_branch(self, status, branch):
        target = {"type": "commit", "sha": self.branches[branch], "url": ""}
        return Reply(status, self.make("git-ref", ref=f"refs/heads/{branch}", object=target))

    @route("GET", REPO + "/git/ref/{ref}")
    def get_ref(self, request, ref):
        branch = ref.removeprefix("heads/")
        return self.describe_branch(200, branch) if branch in self.branches else NOT_FOUND

    @route("POST", REPO + "/git/refs")
    def create_ref(self, request):
        branch = request.body["ref"].removeprefix("refs/heads/")
        if branch in self.branches:
            return Reply(422, self.make("validation-error", message="Reference already exists"))
        self.branches[branch] = request.body["sha"]
        return self.describe_branch(201, branch)

    @route("PATCH", REPO + "/git/refs/{ref}")
    def move_ref(self, request, ref):
        branch = ref.removeprefix("heads/")
        if self.branches[branch] not in self.objects[request.body["sha"]]["parents"]:
            return Reply(422, self.make("validation-error", message="Not a fast forward"))
        self.branches[branch] = request.body["sha"]
        return self.describe_branch(200, branch)

    def describe_tree(self, status, sha):
        entries = [
            {"path": path, "mode": "100644", "type": "blob", "sha": self.add_object(contents)}
            for path, contents in self.objects[sha].items()
        ]
        return Reply(status, self.make("git-tree", sha=sha, tree=entries))

    @route("GET", REPO + "/git/trees/{tree_sha}")
    def get_tree(self, request, tree_sha):
        return self.describe_tree(200, self.objects[tree_sha]["tree"])

    @route("POST", REPO + "/git/trees")
    def create_tree(self, request):
        files = dict(self.objects.get(request.body.get("base_tree"), {}))
        for entry in request.body["tree"]:
            if "content" in entry:
                files[entry["path"]] = entry["content"].encode()
            elif entry["sha"]:
                files[entry["path"]] = self.objects[entry["sha"]]
            else:
                del files[entry["path"]]
        return self.describe_tree(201, self.add_object(files))

    @route("POST", REPO + "/git/blobs")
    def create_blob(self, request):
        assert request.body["encoding"] == "base64"
        sha = self.add_object(base64.b64decode(request.body["content"], validate=True))
        return Reply(201, self.make("short-blob", sha=sha))

    @route("POST", "/graphql")
    def graphql(self, request):
        answer = {HEAD_QUERY: self.query_head, COMMIT_MUTATION: self.commit_on_branch}
        return answer[request.body["query"]](request.body["variables"])

    def query_head(self, variables):
        assert f"{variables['owner']}/{variables['name']}" == REPOSITORY
        branch = variables["ref"].removeprefix("refs/heads/")
        ref = None
        if branch in self.branches:
            files = self.files_of(branch).items()
            entries = [{"path": name, "sha": self.add_object(data)} for name, data in files]
            ref = {"target": {"sha": self.branches[branch], "tree": {"tree": entries}}}
        return Reply(200, {"data": {"repository": {"ref": ref}}})

    def commit_on_branch(self, variables):
        given = variables["input"]
        assert given["branch"]["repositoryNameWithOwner"] == REPOSITORY
        assert given["message"]["headline"]
        branch, parent = given["branch"]["branchName"], given["expectedHeadOid"]
        if self.branches[branch] != parent:
            message = f'Expected branch to point to "{parent}" but it did not.  Pull and try again.'
            return graphql_error("STALE_DATA", message)
        additions, deletions = (given["fileChanges"][key] for key in ("additions", "deletions"))
        assert len({each["path"] for each in additions + deletions}) == len(additions + deletions)
        files = self.files_of(branch) | {
            each["path"]: base64.b64decode(each["contents"], validate=True) for each in additions
        }
        for each in deletions:
            del files[each["path"]]
        made = self.add_object({"tree": self.add_object(files), "parents": [parent]})
        self.branches[branch] = made
        return Reply(200, {"data": {"createCommitOnBranch": {"commit": {"oid": made}}}})

    @route("GET", REPO + "/git/blobs/{file_sha}")
    def get_blob(self, request, file_sha):
        data = self.objects[file_sha]
        lines = base64.encodebytes(data).decode()
        return Reply(200, self.make("blob", sha=file_sha, content=lines, size=len(data)))

    @route("POST", REPO + "/git/commits")
    def create_commit(self, request):
        return Reply(201, self.make("git-commit", sha=self.add_object(request.body)))
