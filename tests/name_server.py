"""A DNS server on loopback, which stands in for a cluster's."""

import socket
import socketserver
import struct
import threading

_HEADER_BYTES = 12
_ADDRESS_RECORD = 1
_AUTHORITATIVE_ANSWER = 0x8580
_NAME_OF_THE_QUESTION = 0xC000 | _HEADER_BYTES


class NameServer(socketserver.UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.addresses = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def target(self, name, port):
        """The gRPC target that looks this name up here."""
        return f"dns://127.0.0.1:{self.server_address[1]}/{name}:{port}"

    def finish_request(self, request, client):
        query, connection = request
        question = query[_HEADER_BYTES : query.index(0, _HEADER_BYTES) + 5]
        first_label = question[1 : 1 + question[0]].decode().lower()
        wants_addresses = int.from_bytes(question[-4:-2]) == _ADDRESS_RECORD
        addresses = self.addresses.get(first_label, []) if wants_addresses else []
        header = query[:2] + struct.pack("!5H", _AUTHORITATIVE_ANSWER, 1, len(addresses), 0, 0)
        record = struct.pack("!HHHIH", _NAME_OF_THE_QUESTION, _ADDRESS_RECORD, 1, 0, 4)
        answers = b"".join(record + socket.inet_aton(address) for address in addresses)
        connection.sendto(header + question + answers, client)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
