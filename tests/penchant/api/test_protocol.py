import socket
from threading import Thread

import pytest
import uvicorn
from starlette.responses import Response, StreamingResponse

from penchant.api.protocol import Protocol
from tests.processes import eventually

LIKE_A_HEAD = b"HTTP/1.1 200 is also what this part says"


async def app(scope, receive, send):
    body = (await receive())["body"]
    streamed = StreamingResponse(iter([b"first", LIKE_A_HEAD]), headers={"content-length": str(5 + len(LIKE_A_HEAD))})
    await (streamed if scope["path"] == "/stream" else Response(body))(scope, receive, send)


@pytest.fixture(scope="module")
def address():
    server = uvicorn.Server(uvicorn.Config(app, http=Protocol, lifespan="off", log_config=None, timeout_keep_alive=60))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        eventually(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


def until(client, end):
    received = b""
    while not received.endswith(end):
        part = client.recv(4096)
        assert part, received
        received += part
    return received


@pytest.mark.parametrize("connection", ["keep-alive", "close"])
@pytest.mark.parametrize(
    ("line", "end"), [("HEAD /", b"\r\n\r\n"), ("GET /", b"\r\n\r\n"), ("GET /stream", LIKE_A_HEAD)]
)
def test_nothing_is_kept_back_once_an_answer_is_whole(address, line, end, connection):
    with socket.create_connection(address, timeout=10) as client:
        client.sendall(f"{line} HTTP/1.1\r\nHost: x\r\nConnection: {connection}\r\n\r\n".encode())
        assert until(client, end).startswith(b"HTTP/1.1 200 OK")


def test_a_client_is_told_to_continue_and_gets_head_and_body_together(address):
    with socket.create_connection(address, timeout=10) as client:
        client.sendall(b"POST / HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n")
        assert until(client, b"\r\n\r\n").startswith(b"HTTP/1.1 100")
        client.sendall(b"echo")
        assert client.recv(4096).endswith(b"\r\n\r\necho")
