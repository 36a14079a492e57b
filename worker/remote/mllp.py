"""Sending an HL7 v2 message by MLLP, and reading its acknowledgement."""

import asyncio
import ssl

import hl7
import httpx
from hl7.mllp import InvalidBlockError, open_hl7_connection

from worker.remote.outbound import (
    CONNECT_S,
    SILENCE_S,
    RemoteError,
    certificates,
    not_understood,
    timed_out,
    understanding,
    unreachable,
    untrusted,
)

_MAX_REPLY_BYTES = 1_000_000
# HL7's table 0008. Those in C come from a receiver that has stored the message, or failed to, before reading it.
_ACCEPTED, _REFUSED = ("AA", "CA"), ("AE", "AR", "CE", "CR")


def is_mllp(url: str) -> bool:
    return url.lower().startswith(("mllp://", "mllps://"))


def send_message(url: str, message: bytes, authority: str | None = None) -> None:
    """Returns only if the receiver has accepted this very message."""
    address = httpx.URL(url)
    reply = _exchange(address, message, certificates(authority) if address.scheme == "mllps" else None)
    with understanding(hl7.HL7Exception, AssertionError):
        answer = _parsed(reply).segment("MSA")
        code, about = str(answer[1]).strip(), str(answer[2]).strip() if len(answer) > 2 else ""
    if code in _REFUSED:
        raise RemoteError("refused", f"The receiver answered {code}. Its own log has the cause.")
    if code not in _ACCEPTED:
        raise not_understood()
    if about != str(_parsed(message.partition(b"\r")[0]).segment("MSH")[10]):
        raise RemoteError("not_understood", "The receiver acknowledged another message than the one sent.")


def _parsed(message: bytes) -> hl7.Message:
    """What is read here is ASCII in any character set. Some receivers end their segments with line feeds."""
    return hl7.parse(b"\r".join(filter(None, message.splitlines())), encoding="latin-1")


def _exchange(address: httpx.URL, message: bytes, tls: ssl.SSLContext | None) -> bytes:
    try:
        return asyncio.run(_converse(address, message, tls))
    except TimeoutError:
        raise timed_out() from None
    except ssl.SSLCertVerificationError:
        raise untrusted() from None
    except (OSError, asyncio.IncompleteReadError):
        raise unreachable() from None
    except (InvalidBlockError, ValueError):
        raise not_understood() from None


async def _converse(address: httpx.URL, message: bytes, tls: ssl.SSLContext | None) -> bytes:
    async with asyncio.timeout(CONNECT_S):
        reader, writer = await open_hl7_connection(address.host, address.port, limit=_MAX_REPLY_BYTES, ssl=tls)
    try:
        async with asyncio.timeout(SILENCE_S):
            writer.writeblock(message)
            await writer.drain()
        async with asyncio.timeout(SILENCE_S):
            return bytes(await reader.readblock())
    finally:
        # An orderly close would wait on a receiver that has stopped reading.
        writer.transport.abort()
