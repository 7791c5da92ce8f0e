import json

import pytest

import momentfinder
from momentfinder.base.vlm import KEY, MODEL, URL, Vlm
from tests.vlm.server import error, serving


@pytest.mark.parametrize(
    ("path", "base"),
    [
        ("", "/v1"),
        ("/", "/v1"),
        ("/v1/", "/v1"),
        ("/v1/chat/completions", "/v1"),
        ("/ollama", "/ollama/v1"),
        ("/v1beta/openai/", "/v1beta/openai"),
        ("/api/chat/completions", "/api"),
    ],
)
def test_the_path_may_have_its_version_or_not(path, base):
    assert Vlm.named(f"http://[::1]:80{path}").url == f"http://[::1]:80{base}"


@pytest.mark.parametrize(
    "url",
    ["", "me:hush@localhost:80", "http://me:hush/1@localhost", "http://me:12#hush@localhost", "http://"],
)
def test_a_bad_address_is_refused_and_not_repeated(url, cli, video):
    outcome = cli("find", video, "red", "--vlm", url)
    assert (outcome.code, "--vlm is not an address" in outcome.err, "hush" in outcome.err) == (2, True, False)


@pytest.mark.parametrize("status", [400, 401])
@pytest.mark.parametrize(
    ("address", "key", "header"),
    [
        ("http://{}", "hush\n", "Bearer hush"),
        ("http://me:hu%73h@{}", "", "Basic bWU6aHVzaA=="),
        ("http://{}/v1?key=hush", "", None),
    ],
)
def test_a_secret_is_sent_and_never_shown_or_stored(
    address, key, header, status, cli, server, video, tmp_path, monkeypatch
):
    monkeypatch.setenv(KEY, key)
    url = address.format(server.url.removeprefix("http://"))
    outcomes = [cli("find", video, "red", "--vlm", url, "--json")]
    server.reply = lambda request: error(status, f"hush is wrong in {request.headers} {request.path}")
    outcomes.append(cli("find", video, "green", "--vlm", url, "--json"))
    assert [bool(json.loads(each.out)["warnings"]) for each in outcomes] == [False, True]
    assert {(r.headers.get("Authorization"), "key=hush" in r.path) for r in server.chats} == {
        (header, not header)
    }
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    for secret in ("hush", "bWU6aHVzaA"):
        assert secret not in repr([outcomes, Vlm.named(url)])
        assert not any(secret.encode() in each for each in stored)


def test_a_key_that_no_header_can_hold_is_not_shown(cli, server, video, monkeypatch):
    monkeypatch.setenv(KEY, "hush\nhush")
    outcome = cli("find", video, "red", "--vlm", server.url)
    assert (outcome.code, KEY in outcome.err, "hush" in outcome.err) == (2, True, False)


def test_no_frame_goes_through_a_proxy_or_follows_a_redirect(server, video, monkeypatch):
    with serving() as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.reply = lambda _: (307, "", {"Location": f"{other.url}/v1/chat/completions?token=hush"})
        [warning] = momentfinder.find(video, "red", vlm=server.url).warnings
    assert (len(server.chats), other.requests) == (1, [])
    assert f"redirects to {other.url}/v1/chat/completions," in warning


def test_the_environment_names_the_server_for_careful_searches_only(server, video, monkeypatch):
    for name, value in {URL: server.url, MODEL: "named", KEY: "hush"}.items():
        monkeypatch.setenv(name, value)
    momentfinder.find(video, "red")
    assert not server.requests
    assert momentfinder.find(video, "red turns green", careful=True).verdict == "absent"
    assert {(r.body["model"], r.headers["Authorization"]) for r in server.requests} == {
        ("named", "Bearer hush")
    }
    with serving() as other:
        momentfinder.find(video, "red", vlm=other.url)
    assert {(r.body["model"], r.headers.get("Authorization")) for r in other.chats} == {
        ("colours.gguf", None)
    }
