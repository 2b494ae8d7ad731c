"""Errors of the wire protocol and of logging in."""

from noria.errors import ErrorKind

TOO_MANY_CONNECTIONS = ErrorKind(1040, "08004", "Too many connections")
BAD_HANDSHAKE = ErrorKind(1043, "08S01", "Bad handshake")
LOGIN_REFUSED = ErrorKind(1045, "28000", "Access denied for user '{}'@'{}' (using password: {})")
UNKNOWN_COMMAND = ErrorKind(1047, "08S01", "Unknown command")
PACKET_TOO_LARGE = ErrorKind(1153, "08S01", "Got a packet bigger than 'max_allowed_packet' bytes")
PACKETS_OUT_OF_ORDER = ErrorKind(1156, "08S01", "Got packets out of order")
NO_OPEN_CURSOR = ErrorKind(1421, "HY000", "The statement ({}) has no open cursor.")
MALFORMED_PACKET = ErrorKind(1835, "HY000", "Malformed communication packet.")
