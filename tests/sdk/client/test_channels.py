import pytest

import seqbits
from seqbits.client.channels import is_serving, open_channel
from seqbits.errors import InvalidInput
from seqbits.settings import ClientSettings
from seqbits_common.serving.settings import Settings
from tests.name_server import NameServer
from tests.servers import free_port


def test_a_proxy_is_used_neither_on_loopback_nor_between_the_parts(suite, monkeypatch):
    def answers(target, settings):
        with open_channel(target, settings) as channel:
            return is_serving(channel, "seqbits.v1.ProfileService")

    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_grpc_proxy", "nothing.invalid")
    with NameServer() as names:
        names.addresses["gateway"] = ["127.0.0.1"]
        by_name = names.target("gateway", suite.settings["port"])
        assert answers(suite.address, ClientSettings())
        assert answers(by_name, Settings(mesh_tls=True))
        assert not answers(by_name, ClientSettings(mesh_tls=True))


def test_a_url_in_place_of_an_address_is_refused_at_once():
    with pytest.raises(InvalidInput, match="HOST:PORT"):
        seqbits.connect("http://localhost:50051")
