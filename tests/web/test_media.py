import socket
from threading import Semaphore
from urllib.parse import urlsplit

import httpx
import pytest

from momentfinder.web import media
from tests.video.test_streams import record, tone
from tests.web.conftest import OWNER, TOKEN


def id_of(library, path):
    library.index(path)
    return next(video for video in library.durations() if library.locate(video)[0] == path)


@pytest.mark.parametrize(("codec", "status"), [("aac", 200), ("libopus", 200), ("eac3", 400), ("mp2", 400)])
def test_sound_that_a_browser_would_drop_is_sent_as_a_preview(codec, status, library, address, tmp_path):
    path = record(tmp_path / "a.mkv", [["red"] * 2], [tone(440, 2)], sound_codec=codec)
    video = f"{address}/api/videos/{id_of(library, path)}"
    assert httpx.get(f"{video}/file?from_zero=true", headers=OWNER, trust_env=False).status_code == status
    assert (
        b"mp4a"
        in httpx.get(f"{video}/clip?start=0&end=1&preview=true", headers=OWNER, trust_env=False).content
    )


def test_cutting_is_bounded_and_stops_when_its_client_leaves(library, address, monkeypatch):
    began, stopped, cut_parts = Semaphore(0), [], media.cut_parts

    def endless(parts, target, *preview):
        if not preview:
            began.release()
            stopped.append(parts[0][0].cancelled.wait(60))
        cut_parts(parts, target, *preview)

    monkeypatch.setattr(media, "cut_parts", endless)
    clip = f"/api/videos/{max(library.durations(), key=library.durations().get)}/clip"
    clients = [socket.create_connection(("127.0.0.1", urlsplit(address).port)) for _ in range(45)]
    for number, client in enumerate(clients):
        headers = f"Host: localhost\r\nAuthorization: Bearer {TOKEN}"
        client.sendall(f"GET {clip}?start={number / 2}&end=40 HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    assert all(began.acquire(timeout=60) for _ in range(2))
    with httpx.Client(base_url=address, headers=OWNER, trust_env=False, timeout=60) as other:
        assert other.get("/api/library").status_code == 200
        assert other.get(f"{clip}?start=0&end=1&preview=true").status_code == 200
        assert not began.acquire(blocking=False)
        for client in reversed(clients):
            client.close()
        monkeypatch.setattr(media, "cut_parts", cut_parts)
        assert other.get(f"{clip}?start=0&end=1").status_code == 200
    assert stopped
    assert all(stopped)
