"""The link to a peer, with no sockets."""

import asyncio

import pytest
from msgspec.msgpack import encode

from noria.cluster.sharding.messages import Ask, Hello
from noria.cluster.sharding.peer import Peer
from noria.values.settings import Settings

ASK = Ask(1, b"SELECT 1", None, Settings(), "7", False)


class Transport:
    is_aborted = False

    def abort(self):
        self.is_aborted = True

    def is_closing(self):
        return True


def hello(release):
    return Hello(release, b"server", 0, 1)


def framed(data):
    return len(data).to_bytes(8, "little") + data


def receive(data):
    async def run():
        transport, heard = Transport(), []
        peer = Peer(hello("1.0"), None, *[lambda _, message: heard.append(message)] * 2)
        peer.connection_made(transport)
        peer.data_received(data)
        return len(heard), transport.is_aborted

    return asyncio.run(run())


def test_a_peer_of_the_same_release_may_ask():
    assert receive(framed(encode(hello("1.0"))) + framed(encode(ASK))) == (2, False)


@pytest.mark.parametrize("first", [framed(encode(hello("1.1"))), framed(b"\xc1"), b"", b"\xff" * 8])
def test_anything_else_ends_the_link(first):
    assert receive(first + framed(encode(ASK))) == (0, True)
